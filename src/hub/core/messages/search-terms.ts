/** Scripts written without spaces, and Korean, which joins particles to its words. */
const UNSPACED =
  '\\p{sc=Han}\\p{sc=Hiragana}\\p{sc=Katakana}ー\\p{sc=Hangul}\\p{sc=Thai}\\p{sc=Lao}\\p{sc=Khmer}\\p{sc=Myanmar}'
const RUNS = new RegExp(`([${UNSPACED}]+)|(?:(?![${UNSPACED}])[\\p{L}\\p{N}\\p{M}])+|\\p{Extended_Pictographic}`, 'gu')
/** Accents, and the vowel points of Hebrew and Arabic: people leave them out when they search. */
const OPTIONAL_MARKS = /[\u0300-\u036f]|[\u0591-\u05c7]|[\u064b-\u0652]|\ufe0f/g
const SPELT_OUT: Record<string, string> = { ß: 'ss', ς: 'σ', ı: 'i', ø: 'o', ł: 'l', đ: 'd', æ: 'ae', œ: 'oe' }
const MAX_TERM_CHARACTERS = 64

function fold(text: string): string {
  return text
    .normalize('NFKD')
    .toLowerCase()
    .replace(OPTIONAL_MARKS, '')
    .replace(/[ßςıøłđæœ]/g, (letter) => SPELT_OUT[letter] ?? letter)
    .normalize('NFC')
}

function pairs(characters: string[]): string[] {
  return characters.slice(1).map((second, index) => `${characters[index]}${second}`)
}

function terms(text: string, fromUnspaced: (characters: string[]) => string[]): string[] {
  const all = [...fold(text).matchAll(RUNS)].flatMap(([run, unspaced]) =>
    unspaced ? fromUnspaced([...run]) : run.slice(0, MAX_TERM_CHARACTERS).toWellFormed(),
  )
  return [...new Set(all)]
}

/** Splitting is done here rather than by the database, so that every database finds the same messages. */
export function documentTerms(text: string): string[] {
  return terms(text, (characters) => [...characters, ...pairs(characters)])
}

export function queryTerms(query: string): string[] {
  return terms(query, (characters) => (characters.length === 1 ? characters : pairs(characters)))
}
