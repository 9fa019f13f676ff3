/** Safe in Markdown and in YAML. */
export const ERASED = '(erased)'

/** An escape, as in a quotation that was written as JSON, parts words as the character itself does. */
const WORDS = /\\+(?:[nrt]|u[\da-f]{4})|([\p{L}\p{N}\p{M}]+)/giu
const USUAL_RUN = 4
/** A quotation that was cut short counts from this many characters on. */
const SHORTEST_CLIP = 12

interface Word {
  key: string
  from: number
  to: number
}

function wordsIn(text: string): Word[] {
  return [...text.matchAll(WORDS)].flatMap(({ 1: word, index }) =>
    word ? { key: word.toLowerCase(), from: index, to: index + word.length } : [],
  )
}

export function wordsOf(text: string): string[] {
  return wordsIn(text).map(({ key }) => key)
}

/** Whether a word is unlikely to turn up by chance, as a password, a token or a hash is. */
export function looksRare(word: string): boolean {
  return word.length >= 16 || (word.length >= 8 && /\p{N}/u.test(word))
}

function runsOf(words: string[], length: number): string[] {
  return words.slice(length - 1).map((_, at) => words.slice(at, at + length).join(' '))
}

export interface Quoted {
  /** The text, in its parts. */
  parts: string[]
  /** A text whose words stay. */
  kept?: string
  /** Words that are a quotation by themselves. */
  rare?: string[]
  /** Only a whole part is a quotation, rather than any four words in a row. */
  whole?: boolean
}

/** Finds what other texts quote of one, however they were reflowed, escaped or cut short, and takes it out. */
export class Quotations {
  readonly #parts: { words: string[]; length: number; runs: Set<string> }[]
  readonly #words: Set<string>
  readonly #pairs: Set<string>
  readonly #kept: Set<string>
  readonly #rare: Set<string>

  constructor({ parts, kept = '', rare = [], whole = false }: Quoted) {
    const all = parts.map(wordsOf).filter((words) => words.length > 0)
    this.#parts = all.map((words) => {
      const length = whole ? words.length : Math.min(words.length, USUAL_RUN)
      return { words, length, runs: new Set(runsOf(words, length)) }
    })
    this.#words = new Set(all.flat())
    this.#pairs = new Set(all.flatMap((words) => runsOf(words, 2)))
    this.#kept = new Set(wordsOf(kept))
    this.#rare = new Set(rare)
  }

  scrub(text: string): string {
    if (this.#words.size === 0) return text
    const words = wordsIn(text)
    const marked = words.map((word) => this.#isRare(text, word))
    for (const [at, { key }] of words.entries()) {
      if (this.#words.has(key)) marked.fill(true, at, at + this.#runAt(text, words, at))
    }
    return this.#without(text, words, marked, true)
  }

  /** For a text in someone's own words, where an echo of a phrase is no copy. */
  scrubRare(text: string): string {
    if (this.#rare.size === 0) return text
    const words = wordsIn(text)
    const marked = words.map((word) => this.#isRare(text, word))
    return this.#without(text, words, marked, false)
  }

  #isRare(text: string, { key, to }: Word): boolean {
    if (this.#rare.has(key)) return true
    return text[to] === '…' && key.length >= 6 && [...this.#rare].some((word) => word.startsWith(key))
  }

  /** How many words from `at` on are a quotation. */
  #runAt(text: string, words: Word[], at: number): number {
    for (const part of this.#parts) {
      const run = words.slice(at, at + part.length)
      const isRun = run.length === part.length && part.runs.has(run.map(({ key }) => key).join(' '))
      if (isRun && (part.length >= USUAL_RUN || standsAlone(text, run))) return run.length
      const clipped = clippedStart(text, run, part.words)
      if (clipped > 0) return clipped
    }
    return 0
  }

  /** A quotation goes on for as long as its neighbours are those of the original: across spaces, or only within a token. */
  #without(text: string, words: Word[], marked: boolean[], acrossSpaces: boolean): string {
    if (!marked.includes(true)) return text
    const gapBefore = (at: number) => text.slice(words[at - 1]?.to, words[at]?.from)
    const joins = (at: number) => {
      const [before, word] = [words[at - 1], words[at]]
      if (!before || !word || (!acrossSpaces && /\s/.test(gapBefore(at)))) return false
      if (this.#pairs.has(`${before.key} ${word.key}`)) return true
      return text[word.to] === '…' && [...this.#pairs].some((pair) => pair.startsWith(`${before.key} ${word.key}`))
    }
    for (let at = 1; at < words.length; at++) marked[at] ||= Boolean(marked[at - 1]) && joins(at)
    for (let at = words.length - 1; at > 0; at--) marked[at - 1] ||= Boolean(marked[at]) && joins(at)

    const goes = words.map(({ key }, at) => marked[at] && !this.#kept.has(key))
    let [result, end] = ['', 0]
    for (const [at, { from, to }] of words.entries()) {
      if (!goes[at]) continue
      // Quotation marks stay, so that JSON stays JSON.
      if (!goes[at - 1] || gapBefore(at).includes('"')) result += text.slice(end, from) + ERASED
      end = to
    }
    return result + text.slice(end)
  }
}

/** A word or two are a quotation only where they are set off as one: "done" is in many a text that does not quote it. */
function standsAlone(text: string, run: Word[]): boolean {
  const [from, to] = [run[0]?.from ?? 0, run.at(-1)?.to ?? 0]
  const isOpened = /(^|: |["\n])[^\p{L}\p{N}]*$/u.test(text.slice(Math.max(0, from - 20), from))
  return isOpened && /^[^\p{L}\p{N}]*($|["\n])/u.test(text.slice(to, to + 20))
}

/** The length of a run that is the start of `original`, cut off with an ellipsis. */
function clippedStart(text: string, run: Word[], original: string[]): number {
  for (const [at, { key, to }] of run.entries()) {
    const isCut = /^[^\p{L}\p{N}]{0,3}…/u.test(text.slice(to, to + 4))
    if (isCut && original[at]?.startsWith(key)) return to - (run[0]?.from ?? 0) >= SHORTEST_CLIP ? at + 1 : 0
    if (original[at] !== key) break
  }
  return 0
}
