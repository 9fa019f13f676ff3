import { type Clause, type Entry, ID } from './entry.ts'
import { BOX, boxesIn, FENCED, type Item } from './outline.ts'
import { type Standing, standingMarked, standingOfBox, standingOfField } from './words.ts'

// Reads one heading or item, with what is under it, as an issue.

const LABEL = /^(?:(?:issue\s+)?#(\d{1,7})\b[.:)]?|issue\s+(\d{1,7})\b[.:)]?|(\d{1,7})[.:)](?=\s))\s*(?:[-–—]\s+)?/i
const LEADING_ID = new RegExp(`^(?:[*_\`[(]|Task )*(${ID.source})(?![\\w-])`)
/** On a line of its own, among other fields, or as a row of a table. */
const STATUS = /(?:^|[|·])[-*_> ]*status[*_]*(?::| *\|(?=[^|\n]*\|? *$(?!\n[-|: ]+$)))[*_ ]*(.+)$/im

const WAITS = '(?:depends?[ -](?:up)?on|blocked[ -]by)\\b'
/** These are ordinary words too, so they count only before a colon, an id or a number. */
const MAY_WAIT = `(?:depends|dependenc(?:y|ies)|deps|prerequisites?|after|needs|requires)\\b(?=[*_:[\` ]+(?:#\\d|${ID.source}))`
const APART = '(?:^|[,;:([*_–—-])[ \\t*_]*'
const CLAUSE = new RegExp(
  `(${APART})?\\b(?:${WAITS}|(${MAY_WAIT}))[*_: \\t]*(?:((?:\\n\\s*[-*+] .*)+)|\\n?[ \\t]*(.+))`,
  'gim',
)
/** Set off by punctuation or followed by a reference, since "Price depends on size" is a title. */
const TRAILING_CLAUSE = new RegExp(
  `(?:[,;:([*_–—-][\\s*_]*\\b(?:${WAITS}|${MAY_WAIT})|\\b${WAITS}(?=\\W*(?:[\\d"]|${ID.source}))).*$`,
  'i',
)

const BLOCKS = new RegExp(`(?:^|[(,;|])[-*_> ]*blocks\\b(?=[*_:[\` ]+(?:${ID.source}))[*_: ]+([^|;)\\n]+)`, 'gim')
/** A line that was wrapped in the middle of what it depends on. */
const UNFINISHED = new RegExp(`\\([^)]*\\b(?:depends?|blocked)\\b[^)]*$|\\b${WAITS}.*,\\s*$`, 'i')

export const idOf = (line: string) => LEADING_ID.exec(line.replace(BOX, ''))?.[1] ?? null
export const hasLabel = (line: string) => LABEL.test(line)

export function readEntry({ mark, line, rest, items }: Item, groups: string[]): Entry {
  // An open box beside words that are struck out and words that are not: the item has been reworded.
  const reworded = mark === ' ' ? /^~~.*?~~\s+(\p{Lu}.*)/u.exec(line.trim())?.[1] : undefined
  if (reworded && !standingOfField(reworded)) return readEntry({ mark, line: reworded, rest, items }, groups)
  const heading = line.trim().replace(/^~~(.*)~~/, '$1')
  const [wrapped = ''] = UNFINISHED.test(heading) ? rest.split('\n') : []
  // The title ends where a dependency seems to begin, and the rest of the line may say more than that.
  const isCut = TRAILING_CLAUSE.test(heading)
  const digits = LABEL.exec(heading)?.slice(1).find(Boolean)
  const prose = rest.replace(FENCED, '')
  const steps = boxesIn(items).map((step) => ({
    id: idOf(step.line),
    title: titleOf(step.line),
    done: standingOf(step) !== 'open',
  }))
  const isAllTicked = mark === undefined && steps.length > 0 && steps.every(({ done }) => done)
  const standing = isAllTicked ? 'done' : standingOf({ mark, line, rest: prose, items })
  const reasons = {
    shelved: { reason: 'It is marked as not to be done now.', unclear: false },
    unknown: { reason: `The mark [${mark}] could mean several things. Make it [ ] to have it done.`, unclear: true },
  }
  return {
    label: digits ? Number(digits) : null,
    id: idOf(heading),
    title: titleOf(heading),
    body: `${isCut ? heading : ''}\n${rest}`.trim(),
    done: standing === 'done',
    aside: standing === 'open' || standing === 'done' ? undefined : reasons[standing],
    groups,
    clauses: [...clausesIn(`${heading} ${wrapped.trim()}`, true), ...clausesIn(prose, false)],
    blocks: [...`${heading}\n${prose}`.matchAll(BLOCKS)].map(([, text = '']) => text),
    steps,
  }
}

function standingOf({ mark, line, rest }: Item): Standing | 'unknown' {
  const boxed = mark === undefined ? 'open' : (standingOfBox(mark) ?? 'unknown')
  if (boxed !== 'open') return boxed
  // After an open box, a cross says what is wrong or is to be stopped.
  const words = mark === undefined ? line : line.replace(/^\s*[❌🚫]/u, '')
  return standingMarked(words) ?? standingOfField(STATUS.exec(rest)?.[1] ?? '') ?? 'open'
}

function titleOf(line: string): string {
  return line
    .replace(LABEL, '')
    .replace(TRAILING_CLAUSE, '')
    .replace(/[\s,(–—-]+$/, '')
    .trim()
}

/** What follows each "depends on": the rest of its line, or the items of a list below. */
export function clausesIn(text: string, isTitle: boolean): Clause[] {
  return [...text.matchAll(CLAUSE)].flatMap((found) => {
    const [, apart, isOrdinaryWord, list, line = ''] = found
    // "Depends on the weather" can begin a sentence, where it is prose. With a colon, in brackets or in a list it is not.
    const isSetOff = isTitle ? Boolean(apart) : /[([]/.test(apart ?? '') || /^[^:\n]*(?:on|by)[*_]*:/i.test(found[0])
    const isStated = !isOrdinaryWord && (isSetOff || list !== undefined)
    const texts = list ? list.split(/\n\s*[-*+] +(?:\[.\] +)?/).slice(1) : [line]
    return texts.map((one) => ({ text: one.trim().replace(/\[([^\]]+)\]\([^)]*\)/g, '$1'), isStated }))
  })
}
