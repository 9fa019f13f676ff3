import type { Task } from '../../protocol/task.ts'
import { allTasks, columnsOf, STAGE_TONES, type Stage, stageOf } from '../../room/work/board.ts'
import { nameOf, toned } from '../marks.ts'
import { bold, dim, joined, type Line, span, spread } from '../text/line.ts'
import { markdown } from '../text/markdown.ts'
import { wrap } from '../text/wrap.ts'
import type { Ui } from '../ui.ts'
import type { View } from '../view.ts'
import { List, mapped } from './list.ts'
import { Page } from './page.ts'

/** From top to bottom, what is moving comes first. */
const ORDER: Stage[] = ['in review', 'in progress', 'ready', 'blocked', 'done', 'cancelled']

export function boardView(ui: Ui): View {
  const tasks = ui.watch(allTasks())
  const all = () => tasks.snapshot().value ?? []
  const inOrder = (some: Task[]) =>
    columnsOf(some)
      .sort((a, b) => ORDER.indexOf(a.stage) - ORDER.indexOf(b.stage))
      .flatMap((column) => column.tasks)
  return new List(ui, {
    title: () => [bold('Board')],
    items: () => mapped(tasks.snapshot(), inOrder),
    close: tasks.close,
    empty: 'There is no task. Agents add them as they plan, and so does `bullpen task add`.',
    group: (task) => stageOf(task).replace(/^./, (first) => first.toUpperCase()),
    rows: (task, width) => [row(task, width)],
    actions(task) {
      if (!task) return []
      return [
        { key: 'enter', label: 'open', run: () => ui.push(taskView(ui, task.id, all)) },
        { key: 'c', label: 'its channel', run: () => ui.open(task.channel) },
      ]
    },
  })
}

function row(task: Task, width: number): Line {
  const { id, title, owner, blockedBy } = task
  const waits = blockedBy.length > 0 && width > 50 ? [dim(`after ${blockedBy.slice(0, 3).join(', ')}`)] : []
  const left = [toned(STAGE_TONES[stageOf(task)], ''), dim(`${id} `), span(title)]
  return spread(left, joined([waits, owner ? [nameOf(owner)] : []]), width)
}

function taskView(ui: Ui, id: string, all: () => Task[]): View {
  const lines = (width: number): Line[] => {
    const task = all().find((one) => one.id === id)
    if (!task) return []
    const { title, body, note, channel, author, owner, needs } = task
    const related = (label: string, some: Task[]) =>
      some.length > 0 ? [[], [bold(label)], ...some.map((one) => row(one, width))] : []
    const facts = [channel, `added by ${author}`, owner && `owned by ${owner}`].filter(Boolean).join(' · ')
    return [
      ...wrap([bold(title)], width),
      ...wrap([toned(STAGE_TONES[stageOf(task)], stageOf(task)), dim(` · ${facts}`)], width),
      ...(body ? [[], ...markdown(body, width)] : []),
      ...(note ? [[], [bold('Latest note')], ...markdown(note, width)] : []),
      ...related(
        'Needs',
        all().filter((one) => needs.includes(one.id)),
      ),
      ...related(
        'Needed by',
        all().filter((one) => one.needs.includes(id)),
      ),
    ]
  }
  return new Page(ui, { title: () => [bold(`Task ${id}`)], lines })
}
