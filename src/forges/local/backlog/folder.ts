import { existsSync, readdirSync, writeFileSync } from 'node:fs'
import { basename, dirname, join } from 'node:path'
import { stringify } from 'yaml'
import { readFrontMatter } from '../../../config/front-matter.ts'
import { readTextFile } from '../../../config/text-file.ts'
import { count } from '../../../lib/text.ts'
import { BullpenError } from '../../../protocol/core/errors.ts'
import { assertNotDiverted, readerAvoiding } from '../../../workspace/opened.ts'
import { type Aside, type Backlog, type BacklogPlace, type Entry, FOLLOW_UPS, idKey } from './entry.ts'
import { standingOfStatus } from './words.ts'

// A folder as the Backlog.md tool keeps it: a file for each task, with its id, status and dependencies in front matter.

const KEYS = ['id', 'title', 'status', 'milestone', 'dependencies', 'parent_task_id']
const MOST_FILES = 5000

interface Task {
  file: string
  text: string
  values(key: string): string[]
}

export function readFolder({ path, secrets }: BacklogPlace): Backlog {
  const tasks = tasksFolder(path)
  const beside = (name: string) => (basename(tasks) === 'tasks' ? tasksIn(join(dirname(tasks), name), secrets) : [])
  const milestones = new Map(beside('milestones').map(({ values }) => [values('id').join(), values('title').join()]))
  const current = tasksIn(tasks, secrets)
  const read = (task: Task) => toEntry(task, current, milestones)
  const setAside = (reason: string) => (task: Task) => ({ ...read(task), aside: { reason, unclear: false } })
  const entries = [...current.map(read), ...beside('completed').map((task) => ({ ...read(task), done: true }))]
  // The tool gives an archived task's id to a new one.
  const isFree = ({ id }: Entry) => !entries.some((entry) => entry.id === id)
  const others = [
    ...beside('drafts').map(setAside('It is a draft.')),
    ...beside('archive/tasks').map(setAside('It is archived.')),
  ]
  return { entries: [...entries, ...others.filter(isFree)], names: [] }
}

/** A follow-up takes the next number of the series that the tasks have. */
export function addTask(place: BacklogPlace, title: string, body: string): void {
  const { entries } = readFolder(place)
  const series = /^\D+/.exec(entries.find(({ id }) => id)?.id ?? '')?.[0] ?? 'task-'
  const id = `${series}${Math.max(0, ...entries.map(({ label }) => label ?? 0)) + 1}`
  const fields = stringify({ id, title, status: 'To Do', labels: [FOLLOW_UPS.toLowerCase()], dependencies: [] })
  const name = `${id.toLowerCase()} - ${title.replace(/[^\p{L}\p{N}]+/gu, '-').slice(0, 60)}.md`
  const folder = tasksFolder(place.path)
  assertNotDiverted(folder, place.root)
  writeFileSync(join(folder, name), `---\n${fields}---\n\n${body}\n`, { flag: 'wx', flush: true })
}

function tasksFolder(given: string): string {
  return existsSync(join(given, 'tasks')) ? join(given, 'tasks') : given
}

function tasksIn(folder: string, secrets: string[]): Task[] {
  if (!existsSync(folder)) return []
  const names = readdirSync(folder, { withFileTypes: true })
    .filter((entry) => entry.isFile() && /^(?!\.|readme\.).+\.md$/i.test(entry.name))
    .map(({ name }) => name)
  if (names.length > MOST_FILES)
    throw new BullpenError(
      'limit_exceeded',
      `${folder} has ${count(names.length, 'file')}. The limit is ${MOST_FILES}.`,
    )
  return names.sort(new Intl.Collator('en', { numeric: true }).compare).map((file) => {
    const path = join(folder, file)
    const content = readTextFile(path, readerAvoiding(secrets)) ?? ''
    const { fields, text } = readFrontMatter(path, content, { wants: (key) => KEYS.includes(key) })
    const values = (key: string) => [fields.find((field) => field.key === key)?.value ?? []].flat().map(String)
    return { file, text, values }
  })
}

function toEntry({ file, text, values }: Task, all: Task[], milestones: Map<string, string>): Entry {
  const [id = null] = values('id')
  const [status = 'open'] = values('status')
  const standing = standingOfStatus(status)
  const unknown = `Its status "${status}" could mean several things. Make it "To Do" to have it done.`
  const asides: Record<string, Aside> = {
    shelved: { reason: `Its status is "${status}".`, unclear: false },
    unknown: { reason: unknown, unclear: true },
    nameless: { reason: 'It has neither an id nor a title in front matter.', unclear: true },
  }
  const [title] = values('title')
  // A task that has subtasks is what is left once they are done.
  const subtasks = all.filter((task) => id !== null && idKey(task.values('parent_task_id').join()) === idKey(id))
  const waitsFor = [...values('dependencies'), ...subtasks.flatMap((task) => task.values('id'))]
  return {
    label: Number(/^\D*(\d{1,7})$/.exec(id ?? '')?.[1]) || null,
    id,
    title: title ?? file.replace(/\.md$/i, ''),
    body: text,
    done: standing === 'done',
    aside: asides[id === null && title === undefined ? 'nameless' : (standing ?? 'unknown')],
    groups: values('milestone').flatMap((one) => (milestones.has(one) ? `${one}: ${milestones.get(one)}` : one || [])),
    clauses: waitsFor.map((one) => ({ text: one, isStated: true })),
    steps: [],
  }
}
