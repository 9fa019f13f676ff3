import { folded } from './entry.ts'

// The words and marks by which people say how work stands.

export type Standing = 'open' | 'done' | 'shelved'

const anyOf = (words: string) => new RegExp(`^(?:${words})$`)

const DONE = anyOf(
  "(?:recently |already |what(?:'s| is) )?(?:done|completed?|finished|shipped|released|closed|merged|resolved|fixed|implemented|archived?)(?: tasks| items| work| features| so far)?",
)
const SHELVED = anyOf(
  "(?:won'?t|will not|not) (?:do|doing|fix|planned|now)|wontfix|rejected|declined|cancell?ed|dropped|abandoned|obsolete|duplicate|out of scope|non-?goals|icebox|someday(?: ?/ ?maybe)?|maybe(?: later)?|ideas|deferred|postponed|on hold|parked|parking lot|drafts?",
)
const OPEN = anyOf(
  'to ?-?do|open|new|backlog|ready|planned|pending|up next|not started|in[ -]progress|doing|wip|started',
)
const NOTES = anyOf(
  [
    'notes?|about|intro(?:duction)?|overview|summary|vision|mission|goals?|principles|philosophy|background|context|status',
    'format|legend|key|(?:\\w+ )?conventions|contents|table of contents|references?|links|resources|see also|faq|changelog',
    'contributing|feedback|license|disclaimer|dependencies|risks|assumptions|definition of done|how (?:to|we|this) .*',
  ].join('|'),
)
const GROUP = new RegExp(
  [
    '^(?:milestone|phase|sprint|iteration|epic)\\b',
    '^(?:version|release|stage|week|user story|[vmq]) ?\\d',
    '^(?:now|next(?: up)?|later|soon|future|backlog|roadmap|tasks|issues|bugs|features|mvp|unreleased|(?:short|medium|long)[ -]term)$',
  ].join('|'),
)

const MONTH = '(?:jan|feb|ma[ry]|apr|ju[nl]|aug|sep|oct|nov|dec)[a-z]*'
/** When or where it was done: "in v0.8", "on 3 March", "#45", "last week". Neither "fixed 2 columns" nor "in 1.2, but" says so. */
const WHEN = new RegExp(
  `,? (?:${[
    '(?:(?:in|on|as of|via|pr|version|release|sprint) )+[#vq]?\\d',
    `[#vq]\\d|20\\d\\d\\b|\\d+[./-]\\d+\\b|\\d+(?:st|nd|rd|th)? (?:of )?${MONTH}`,
    `(?:in|on) ${MONTH}(?: \\d|$)`,
    '(?:this|last) (?:week|month|quarter|year|sprint)$',
  ].join('|')})(?!.*\\b(?:but|except|however)\\b).*`,
)
const TICK = '(?:[✅✔☑]\ufe0f?|:(?:white_check_mark|heavy_check_mark|ballot_box_with_check):)'
/** In "Mark it with a ✅" the tick is a word. */
const TICKED = new RegExp(`^\\W*~~|^\\s*${TICK}|(?<!\\b(?:an?|the) )${TICK}\\s*(?:[\\d-]+|\\w+)?\\s*$`, 'u')
const REMARK = /[([]([^()[\]]+)[)\]]|\s[-–—]\s+((?:(?!\s[-–—]\s).)+)$|^([A-Z]+):|\s\*\*([A-Z]+)\*\*$/g

const BOXES: [marks: string, Standing][] = [
  [' /~.!o☐⬜🔲🚧', 'open'],
  ['xX✓✔✅☑☒', 'done'],
  ['->❌🚫', 'shelved'],
]

/** Undefined for a mark that people use in more than one way, or that we do not know. */
export function standingOfBox(mark: string): Standing | undefined {
  return BOXES.find(([marks]) => marks.includes(mark))?.[1]
}

export function standingOfStatus(status: string): Standing | undefined {
  const words = folded(status)
  return DONE.test(words.replace(WHEN, ''))
    ? 'done'
    : SHELVED.test(words)
      ? 'shelved'
      : OPEN.test(words)
        ? 'open'
        : undefined
}

/** A field such as "Status: ✅ Done (3 May)", of which the first words count. */
export function standingOfField(value: string): Standing | undefined {
  // "status: completed | failed" gives the values of some program's field.
  if (/^[a-z_`"']+(?: *\| *[a-z_`"']+)+ *$/.test(value)) return undefined
  const [words = ''] = value.split(/\s[-–—]\s|[(|:;·]|\.(?!\S)/)
  return standingOfStatus(words) ?? (new RegExp(`^[*_ ]*${TICK}[*_ ]*$`, 'u').test(words) ? 'done' : undefined)
}

/** What a heading or an item says of itself beside its words: "~~Cart~~", "Cart ✅", "Cart (done)", "[DONE] Cart". */
export function standingMarked(line: string): Standing | undefined {
  if (TICKED.test(line)) return 'done'
  if (/^\s*[❌🚫]/u.test(line)) return 'shelved'
  return [...line.matchAll(REMARK)].map(([, ...words]) => standingOfStatus(words.join(''))).find(Boolean)
}

/** How all that is under a heading stands. */
export function standingOfGroup(heading: string): Standing | undefined {
  return standingOfStatus(beforeRemark(heading)) ?? standingMarked(heading)
}

export const readsAsNotes = (heading: string) => NOTES.test(beforeRemark(heading))

export const readsAsGroup = (heading: string) =>
  GROUP.test(beforeRemark(heading)) || standingOfStatus(beforeRemark(heading)) !== undefined

function beforeRemark(heading: string): string {
  return folded(heading).replace(/(?::|\s[-–—&(]).*/, '')
}

/** "v1.0" names "Version 1.0 (May)", and both "Phase 2" and "Redeem a card" name "Phase 2: Redeem a card". */
export function isNamed(heading: string, name: string): boolean {
  const whole = folded(heading).replace(/^milestone\b[:\s]*(?=\D)/, '')
  const parts = whole.split(/:|\s[-–—]\s|[()]/).slice(0, 2)
  return [heading, whole, ...parts, whole.replace(/\s\(.*/, '')].some((one) => nameKey(one) === nameKey(name))
}

function nameKey(name: string): string {
  return folded(name)
    .replace(/^(?:milestone|version|release)?[:\s]*v?(?=\d)/, '')
    .replace(/[\s-]+/g, ' ')
}
