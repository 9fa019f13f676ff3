/** Scripts written without spaces, and Korean, which joins particles to its words. */
const UNSPACED =
  '\\p{sc=Han}\\p{sc=Hiragana}\\p{sc=Katakana}ー\\p{sc=Hangul}\\p{sc=Thai}\\p{sc=Lao}\\p{sc=Khmer}\\p{sc=Myanmar}'
const RUNS = new RegExp(`([${UNSPACED}]+)|(?:(?![${UNSPACED}])[\\p{L}\\p{N}\\p{M}])+|\\p{Extended_Pictographic}`, 'gu')
/** Accents, and the vowel points of Hebrew and Arabic: people leave them out when they search. */
const OPTIONAL_MARKS = /[\u0300-\u036f]|[\u0591-\u05c7]|[\u064b-\u0652]|\ufe0f/g
const SPELT_OUT: Record<string, string> = { ß: 'ss', ς: 'σ', ı: 'i', ø: 'o', ł: 'l', đ: 'd', æ: 'ae', œ: 'oe' }
const MAX_TERM_CHARACTERS = 64
/** Where a part of an identifier begins: `Null|Pointer`, `HTTP|Server`, `TS|2345`, `utf|8|Decode`. */
const PART = /(?<=[\p{Ll}\p{N}])\p{Lu}|(?<=\p{Lu})\p{Lu}(?=\p{Ll}{2})|(?<=\p{L})\p{N}/gu
const MAX_PARTS = 8
const SHORTEST_PREFIX = 3
/** Pasted base64 would make hundreds of terms a line. Past this many, a message's words are found only whole. */
const MAX_PREFIXES = 20_000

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

/**
 * Every start of every word, and of what follows each joint of an identifier. With these in the index a search looks up
 * exact terms, which stays fast however common they are. A database's own prefix search reads all their matches.
 */
function prefixes(text: string): Set<string> {
  const found = new Set<string>()
  const runs = [...text.normalize('NFKC').matchAll(RUNS)]
  for (const word of new Set(runs.flatMap(([run, unspaced]) => (unspaced ? [] : run.slice(0, MAX_TERM_CHARACTERS))))) {
    if (found.size > MAX_PREFIXES) break
    const starts = [0, ...[...word.matchAll(PART)].slice(0, MAX_PARTS).map(({ index }) => index)]
    for (const [at, start] of starts.entries()) {
      const rest = fold(word.slice(start))
      const shortest = Math.min(SHORTEST_PREFIX, (starts[at + 1] ?? word.length) - start)
      for (let length = shortest; length <= rest.length; length++) found.add(rest.slice(0, length).toWellFormed())
    }
  }
  return found
}

/** Splitting is done here rather than by the database, so that every database finds the same messages. */
export function documentTerms(text: string): string[] {
  return [...new Set([...terms(text, (characters) => [...characters, ...pairs(characters)]), ...prefixes(text)])]
}

export function queryTerms(query: string): string[] {
  return terms(query, (characters) => (characters.length === 1 ? characters : pairs(characters)))
}
