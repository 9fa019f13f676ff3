import { termsOf, wholeWordsOf } from '../../../lib/terms.ts'
import { oneLine } from '../../../lib/text.ts'
import { BullpenError } from '../../core/errors.ts'

const NEGATION = /\b(never|not|no|dont|don['’]t|avoid|stop|without|nunca|jamais|nie|niemals)\b|никогда|不要|别/gi
/** "Tabs over spaces" has the subject of "spaces over tabs". */
const IS_CHOICE = /\b(over|instead of|rather than)\b/i
const FILLER = new Set(
  termsOf('always never ever don dont avoid stop prefer remember sure future going forward anymore'),
)

/** Two statements about one subject say the same if they have the same sense, and otherwise contradict each other. */
export function gistOf(statement: string): { subject: string; sense: string } {
  // "C" is not "R", nor "before" "after", though search passes over them all.
  const small = statement.toLowerCase().match(/\b(before|after|over|under|[b-hj-ru-z\d])\b[+#]*/g) ?? []
  const words = [...termsOf(statement).filter((term) => !FILLER.has(term)), ...small]
  const subject = (IS_CHOICE.test(statement) ? words.toSorted() : words).join(' ') || statement.toLowerCase()
  // "Never push without asking" has one more than its opposite.
  const negations = statement.match(NEGATION)?.length ?? 0
  return { subject, sense: `${negations} ${words.join(' ')}` }
}

export function sameStatement(one: string, other: string): boolean {
  const [a, b] = [gistOf(one), gistOf(other)]
  return a.subject === b.subject && a.sense === b.sense
}

const spelt = (text: string) => ` ${wholeWordsOf(text).join(' ')} `

/** Whether a text has these words, whole and in this order. */
export function hasWords(text: string, words: string): boolean {
  return spelt(words).trim() !== '' && spelt(text).includes(spelt(words))
}

/** The one item that a person means by these words, if any. It will be erased, so no likeness is enough. */
export function meantBy<T extends { id?: string | undefined; text: string }>(words: string, items: T[]): T | undefined {
  const wanted = words.trim().toLowerCase()
  const exact = items.find(({ id, text }) => id === wanted || text.trim().toLowerCase() === wanted)
  if (exact || /^p\d+$/.test(wanted)) return exact
  const found = items.filter(({ text }) => hasWords(text, words))
  if (found.length <= 1) return found[0]
  const listed = found.map(({ id, text }) => `${id ? `${id} ` : ''}"${oneLine(text, 80)}"`).join(', ')
  throw new BullpenError(
    'conflict',
    `"${words}" fits ${found.length} preferences: ${listed}.`,
    'Give its id, or all of its text.',
  )
}
