import type { Milestone } from '../../../protocol/features/milestones/milestone.ts'
import type { Task } from '../../../protocol/features/tasks/task.ts'
import { allTasks, columnsOf, STAGE_TONES, type Stage, stageOf } from '../../model/work/board.ts'
import { isOver, latestMilestones } from '../../model/work/milestones.ts'
import { nameOf, toned } from '../marks.ts'
import { bold, dim, joined, type Line, span, spread } from '../text/line.ts'
import { markdown } from '../text/markdown.ts'
import { wrap } from '../text/wrap.ts'
import type { Ui } from '../ui.ts'
import type { View } from '../view.ts'
import { List, mapped } from './list.ts'
import { milestoneActions, milestoneRows, milestoneView } from './milestone-board.ts'
import { Page } from './page.ts'

/** From top to bottom, what is moving comes first. */
const ORDER: Stage[] = ['in review', 'in progress', 'ready', 'blocked', 'done', 'cancelled']

type Card = Milestone | Task

const isTask = (card: Card): card is Task => 'state' in card

export function boardView(ui: Ui): View {
  const [tasks, milestones] = [ui.watch(allTasks()), ui.watch(latestMilestones())]
  const all = () => tasks.snapshot().value ?? []
  const cards = (some: Task[]): Card[] => [
    ...(milestones.snapshot().value ?? []).filter((one, index) => index === 0 || !isOver(one)),
    ...columnsOf(some)
      .sort((a, b) => ORDER.indexOf(a.stage) - ORDER.indexOf(b.stage))
      .flatMap((column) => column.tasks),
  ]
  return new List<Card>(ui, {
    title: () => [bold('Board')],
    items: () => mapped(tasks.snapshot(), cards),
    close() {
      tasks.close()
      milestones.close()
    },
    empty: 'There is no task or milestone. Agents add tasks as they plan, and so does `bullpen task add`.',
    group: (card) => (isTask(card) ? stageOf(card).replace(/^./, (first) => first.toUpperCase()) : 'Milestones'),
    rows: (card, width) => (isTask(card) ? [row(card, width)] : milestoneRows(card, width)),
    actions(card) {
      if (!card) return []
      const open = () => ui.push(isTask(card) ? taskView(ui, card.id, all) : milestoneView(ui, card.id))
      const more = isTask(card)
        ? [{ key: 'c', label: 'its channel', run: () => ui.open(card.channel) }]
        : milestoneActions(ui, card)
      return [{ key: 'enter', label: 'open', run: open }, ...more]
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
    const related = (label: string, isRelated: (other: Task) => boolean) => {
      const some = all().filter(isRelated)
      return some.length > 0 ? [[], [bold(label)], ...some.map((one) => row(one, width))] : []
    }
    const facts = [channel, `added by ${author}`, owner && `owned by ${owner}`].filter(Boolean).join(' · ')
    return [
      ...wrap([bold(title)], width),
      ...wrap([toned(STAGE_TONES[stageOf(task)], stageOf(task)), dim(` · ${facts}`)], width),
      ...(body ? [[], ...markdown(body, width)] : []),
      ...(note ? [[], [bold('Latest note')], ...markdown(note, width)] : []),
      ...related('Needs', (other) => needs.includes(other.id)),
      ...related('Needed by', (other) => other.needs.includes(id)),
    ]
  }
  return new Page(ui, { title: () => [bold(`Task ${id}`)], lines })
}
