import { clip } from '../../../lib/text.ts'
import { type Backlog, type Entry, FOLLOW_UPS, seriesOf } from './entry.ts'
import { hasLabel, idOf, readEntry } from './line.ts'
import { BOX, bodyOf, boxesIn, boxesUnder, type Item, itemsIn, outline, proseOf, type Section } from './outline.ts'
import { isNamed, readsAsGroup, readsAsNotes } from './words.ts'

/** What a heading is: one over issues, an issue itself, or text about them. */
type Kind = 'group' | 'issue' | 'notes'

const CRITERIA = /\b(?:acceptance|criteria|done when|definition of done|steps|sub-?tasks|requirements)\b\W*$/i
/** Unlike this, a picture such as 🚧 is put before the heading of a group too. */
const TYPED_BOX = /^\[\s*[^\]\s]?\ufe0f?\s*\](?![([:])/u
const CONTEXT_CHARACTERS = 600

/** The issues of a Markdown file, in order. A heading that is one of `milestones` groups issues, whatever it looks like. */
export function parseBacklog(text: string, milestones: readonly string[] = []): Backlog {
  const root = outline(text)
  const [first, ...others] = root.sections.filter(({ heading }) => heading !== FOLLOW_UPS)
  const title = others.length === 0 && first?.depth === 1 ? first : undefined
  const reader = new Reader(root, title, milestones)
  const entries = reader.within(root, []).filter((entry) => entry.title !== '')
  return { entries, names: title ? [title.heading] : [] }
}

class Reader {
  readonly #title: Section | undefined
  readonly #milestones: readonly string[]
  readonly #hasBoxes: boolean
  /** The ids that several lines begin with, which a lone "UTF-8" is not. */
  readonly #series: Set<string>
  readonly #boxesHaveIds: boolean

  constructor(root: Section, title: Section | undefined, milestones: readonly string[]) {
    this.#title = title
    this.#milestones = milestones
    const written = { ...root, sections: root.sections.filter(({ heading }) => heading !== FOLLOW_UPS) }
    const boxes = boxesUnder(written).map(({ line }) => line)
    const series = [...boxes, ...headingsUnder(root)].flatMap((line) => idOf(line) ?? []).map(seriesOf)
    this.#series = new Set(series.filter((one, at) => series.indexOf(one) !== at))
    this.#hasBoxes = boxes.length > 0
    this.#boxesHaveIds = boxes.some((line) => this.#hasId(line))
  }

  within(section: Section, groups: string[]): Entry[] {
    const amongLists = section.sections.some((one) => one.heading !== FOLLOW_UPS && this.#isListOfIssues(one))
    const inside = section.sections.flatMap((one) => {
      const kind = this.#kindOf(one, amongLists)
      if (kind === 'group') return this.within(one, [...groups, one.heading])
      return kind === 'issue' ? this.#counted(fromSection(one, groups)) : notes(one, groups)
    })
    return [...this.#listed(section, groups), ...tables(section, groups), ...inside]
  }

  #kindOf(section: Section, amongLists: boolean): Kind {
    const { heading, own, sections } = section
    if (heading === FOLLOW_UPS || this.#isListOfIssues(section)) return 'group'
    const holdsAny = sections.length > 0 || itemsIn(own).length > 0
    if (this.#isMeantAsGroup(section) && (holdsAny || readsAsGroup(heading))) return 'group'
    if (this.#isMarkedAsIssue(section)) return 'issue'
    if (section === this.#title && sections.length > 0) return 'group'
    if (readsAsNotes(heading) || this.#isChecklist(section)) return 'notes'
    const holdsBoxes = boxesUnder(section).length > 0
    if (holdsBoxes && amongLists && !CRITERIA.test(proseOf(section))) return 'group'
    if (sections.some((one) => this.#isMarkedAsIssue(one))) return 'group'
    if (!holdsBoxes && this.#boxesHaveIds) return 'notes'
    if (sections.length > 0 && proseOf(section) === '' && !sections.some(isCriteria)) return 'group'
    return amongLists && !holdsBoxes ? 'notes' : 'issue'
  }

  /** Whether its boxes are issues, and not the steps of one. */
  #isListOfIssues(section: Section): boolean {
    const { heading, own, sections } = section
    const boxes = boxesIn(itemsIn(own))
    if (boxes.length === 0 || TYPED_BOX.test(heading) || isCriteria(section) || this.#isChecklist(section)) return false
    const seriesIn = (line: string) => (this.#hasId(line) ? seriesOf(idOf(line) ?? '') : undefined)
    const hasIdsOfItsOwn = boxes.some(({ line }) => ![undefined, seriesIn(heading)].includes(seriesIn(line)))
    if (this.#isMeantAsGroup(section) || hasIdsOfItsOwn) return true
    if (this.#isMarkedAsIssue(section) || readsAsNotes(heading)) return false
    return section === this.#title || (proseOf(section) === '' && !sections.some(isCriteria))
  }

  /** Where tasks have ids, boxes that have none under "Validation checklist" are about the tasks. */
  #isChecklist(section: Section): boolean {
    if (!this.#boxesHaveIds || !/\bchecklist\b/i.test(section.heading) || this.#isMeantAsGroup(section)) return false
    return !boxesUnder(section).some(({ line }) => this.#hasId(line))
  }

  #isMeantAsGroup(section: Section): boolean {
    const { heading } = section
    if (hasLabel(heading) || TYPED_BOX.test(heading)) return false
    return readsAsGroup(heading) || this.#milestones.some((name) => isNamed(heading, name))
  }

  #isMarkedAsIssue({ heading }: Section): boolean {
    return hasLabel(heading) || BOX.test(heading) || this.#hasId(heading)
  }

  #hasId(line: string): boolean {
    const id = idOf(line)
    return id !== null && this.#series.has(seriesOf(id))
  }

  /** An id such as T005 also gives its issue's number. */
  #counted(entry: Entry): Entry {
    const digits = this.#hasId(entry.title) ? /^\D+(\d{1,7})$/.exec(entry.id ?? '')?.[1] : undefined
    return digits ? { ...entry, label: Number(digits) } : entry
  }

  /** Plain bullets are issues only in a file that has no box, under a heading that has nothing else. */
  #listed(section: Section, groups: string[]): Entry[] {
    const items = itemsIn(section.own)
    const takesBullets = !this.#hasBoxes && section.sections.length === 0
    const prose = section === this.#title || section.depth === 0 ? '' : proseOf(section)
    const context = prose && `It stands under "${section.heading}", which says: ${clip(prose, CONTEXT_CHARACTERS)}\n\n`
    const isBesideBoxes = boxesIn(items).length > 0 || section.sections.length === 0

    const read = (item: Item, under: string[]): Entry[] => {
      const entry = this.#counted(readEntry(item, under))
      const inner = () => item.items.filter((one) => boxesIn([one]).length > 0)
      if (item.mark === undefined && inner().length > 0)
        return inner().flatMap((one) => read(one, [...under, item.line]))
      if (item.mark === undefined && !takesBullets)
        return isBesideBoxes ? [setAside(entry, 'It has no box, so it reads as a note.', false)] : []
      // A box that is still open inside a ticked one is work of its own.
      if (entry.done) return [{ ...entry, steps: [] }, ...inner().flatMap((one) => read(one, under))]
      return [{ ...entry, body: `${context}${entry.body}`.trim() }]
    }
    return items.flatMap((item) => read(item, groups))
  }
}

const isCriteria = ({ heading }: Section) => CRITERIA.test(heading)

function headingsUnder({ sections }: Section): string[] {
  return sections.flatMap((section) => [section.heading, ...headingsUnder(section)])
}

function fromSection(section: Section, groups: string[]): Entry {
  const box = BOX.exec(section.heading)
  const mark = box ? box[1] || box[2] || ' ' : undefined
  const items = boxesUnder(section).map((item) => ({ ...item, items: [] }))
  return readEntry({ mark, line: section.heading.replace(BOX, ''), rest: bodyOf(section), items }, groups)
}

function notes(section: Section, groups: string[]): Entry {
  const entry = { ...fromSection(section, groups), done: false }
  const isPlain = readsAsNotes(section.heading) && entry.steps.every(({ done }) => done)
  return setAside(entry, 'It reads as notes. To have it done, put "[ ]" before its heading.', !isPlain)
}

function tables({ heading, own }: Section, groups: string[]): Entry[] {
  if (!own.some(({ type }) => type === 'table')) return []
  const line = heading ? `The table under "${heading}"` : 'The table'
  const entry = readEntry({ mark: undefined, line, rest: '', items: [] }, groups)
  return [setAside({ ...entry, done: false }, 'Its rows are not read as issues.', true)]
}

function setAside(entry: Entry, reason: string, unclear: boolean): Entry {
  return { ...entry, aside: entry.done ? undefined : { reason, unclear } }
}
