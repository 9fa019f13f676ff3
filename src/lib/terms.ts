import { STOP_WORDS } from './stop-words.ts'

/** Scripts that put no space between words, or glue their particles on. */
const UNSPACED = String.raw`\p{scx=Han}\p{scx=Hiragana}\p{scx=Katakana}\p{sc=Hangul}\p{sc=Thai}\p{sc=Lao}\p{sc=Khmer}\p{sc=Myanmar}`
const LETTER = String.raw`[\p{L}\p{N}\p{M}]`
const RUN = new RegExp(`((?:(?=${LETTER})[${UNSPACED}])+)|(?:(?![${UNSPACED}])${LETTER})+`, 'gu')
/** Accents, and the vowel marks of Hebrew and Arabic. In other scripts a mark is part of the spelling. */
const OPTIONAL_MARKS = /[\u0300-\u036f]|[\u0591-\u05c7]|[\u064b-\u065f]/g
const ENDING = /(?<=...)(?:ments?|ions?|ings?|ies|ied|ed|es|(?<!s)s|ами|ями|ах|ях|ов|ом|ем)$/
const STEM_LETTERS = 7

/** The words of a text in the form in which they are compared, in any script. */
export function termsOf(text: string): string[] {
  const plain = text.normalize('NFKD').replace(OPTIONAL_MARKS, '').normalize('NFC').toLowerCase().replaceAll('ß', 'ss')
  const terms: string[] = []
  for (const [run, unspaced] of plain.matchAll(RUN)) {
    if (unspaced) terms.push(...pairsOf(unspaced))
    else if (run.length > 1 && !STOP_WORDS.has(run)) terms.push(stemOf(run))
  }
  return terms
}

const SPACED = `(?:(?![${UNSPACED}])${LETTER})+`
const WORD = new RegExp(`(?=${LETTER})[${UNSPACED}]|${SPACED}(?:[-_./'’]+${SPACED})*[+#]*`, 'gu')

/** Every word as it is spelt, in lower case. `react-native` and `C++` are one word each, as is a character of an unspaced script. */
export function wholeWordsOf(text: string): string[] {
  return text.normalize('NFC').toLowerCase().match(WORD) ?? []
}

/** Overlapping pairs of characters find words without a dictionary. Pairs of hiragana are grammar. */
function pairsOf(run: string): string[] {
  const characters = [...run.slice(0, 10_000)]
  const pairs = characters.length === 1 ? characters : characters.slice(1).map((next, at) => characters[at] + next)
  return pairs.filter((pair) => !/^\p{sc=Hiragana}+$/u.test(pair))
}

/** Inflection is mostly at the end of a word, so cutting it short serves many languages at once. */
function stemOf(word: string): string {
  if (/\d/.test(word)) return word
  return word
    .replace(/^ال(?=...)/, '')
    .replace(ENDING, '')
    .replace(/(?<=...)[aeiouyаеиоуыьэюя]{1,2}$/, '')
    .replace(/(?<=..)(.)\1$/, '$1')
    .slice(0, STEM_LETTERS)
}
