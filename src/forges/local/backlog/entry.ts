/** Why something that looks like work is not taken. One that is `unclear` may not be what its author meant. */
export interface Aside {
  reason: string
  unclear: boolean
}

export interface Entry {
  /** The number that the backlog gives it, if any. */
  label: number | null
  /** Such as T005 or SHOP-3. */
  id: string | null
  title: string
  body: string
  done: boolean
  aside?: Aside | undefined
  /** The headings that it stands under, or its milestone. */
  groups: string[]
  /** What it says that it depends on. */
  clauses: Clause[]
  /** What it says that it has to be done before. */
  blocks?: string[]
  /** The boxes inside it, which are done with it. */
  steps: { id: string | null; title: string; done: boolean }[]
}

export interface Clause {
  text: string
  /** Whether it stands apart from the prose, so that all of it has to name issues. */
  isStated: boolean
}

export interface BacklogPlace {
  /** A file or a folder. */
  path: string
  /** The top of its project. */
  root: string
  /** Agents are shown its text, and one of them may have made it a link to one of these. */
  secrets: string[]
}

export interface Backlog {
  entries: Entry[]
  /** What names all of it: its title, and its file's name. */
  names: string[]
}

export const FOLLOW_UPS = 'Follow-ups'

export const ID = /(?:[A-Z][A-Za-z]{0,11}|task)[-_]\d+(?:\.\d+)*|[A-Z]{1,4}\d{2,}[a-z]?|T\d+|\d+(?:\.\d+)+/

/** "T005" and "t5" are one id. */
export function idKey(id: string): string {
  return id.toLowerCase().replace(/(?<!\d)0+(?=\d)|[-_]/g, '')
}

/** What ids of one series have in common. */
export function seriesOf(id: string): string {
  return idKey(id).replace(/\d.*/, '')
}

/** Text as it is compared: without case, emphasis, quotes or pictographs. */
export function folded(text: string): string {
  return text
    .normalize('NFC')
    .replace(/["“”`*_\p{Extended_Pictographic}]|\ufe0f/gu, '')
    .replaceAll('’', "'")
    .replace(/\s+/g, ' ')
    .trim()
    .toLowerCase()
}
