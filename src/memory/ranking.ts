import { kept } from '../lib/maps.ts'
import { termsOf } from '../lib/terms.ts'
import type { MemoryFile } from '../protocol/features/memory/memory.ts'

interface Document {
  path: string
  /** How much it is about each of its terms, by BM25's measure. */
  weights: Map<string, number>
  /** The terms of its path and description. */
  subject: Set<string>
}

type Weighted = [document: Document, weight: number]

interface Posting {
  documents: Map<Document, number>
  /** Those that are most about the term, worked out when first asked for. */
  champions?: Weighted[] | undefined
}

export interface Match {
  path: string
  score: number
  /** Whether it has more in common with the query than a stray word. */
  convincing: boolean
}

const SATURATION = 1.2
const LENGTH_BIAS = 0.75
/** Fixed rather than averaged, so that a new file changes no other's weights. */
const USUAL_TERMS = 100
const SUBJECT_WEIGHT = 3
const QUERY_TERMS = 32
const CANDIDATES = 192
const CHAMPIONS = 48

/**
 * Ranked search whose time does not grow with the number of files. A query scores a bounded set of candidates: the
 * champions of its terms, rarest term first. A file that shares only common words with it may so be passed over.
 */
export class Ranking {
  readonly #documents = new Map<string, Document>()
  readonly #postings = new Map<string, Posting>()

  set({ path, description, text }: Pick<MemoryFile, 'path' | 'description' | 'text'>): void {
    this.delete(path)
    const subject = new Set(termsOf(`${path.replace(/^\w+\/|\.md$/g, '')} ${description}`))
    const terms = termsOf(text)
    const weights = new Map([...subject].map((term) => [term, SUBJECT_WEIGHT]))
    for (const term of terms) weights.set(term, (weights.get(term) ?? 0) + 1)
    const damping = SATURATION * (1 - LENGTH_BIAS + (LENGTH_BIAS * terms.length) / USUAL_TERMS)
    const document = { path, weights, subject }
    for (const [term, times] of weights) {
      const weight = times / (times + damping)
      weights.set(term, weight)
      const posting = kept(this.#postings, term, (): Posting => ({ documents: new Map() }))
      posting.documents.set(document, weight)
      if (posting.champions) admit(posting.champions, [document, weight])
    }
    this.#documents.set(path, document)
  }

  delete(path: string): void {
    const document = this.#documents.get(path)
    if (!document) return
    this.#documents.delete(path)
    for (const term of document.weights.keys()) {
      const posting = this.#postings.get(term)
      posting?.documents.delete(document)
      if (posting?.champions?.some(([one]) => one === document)) posting.champions = undefined
      if (posting?.documents.size === 0) this.#postings.delete(term)
    }
  }

  /** Best first. Of equals, the later path: episodes are named by date. */
  search(query: string): Match[] {
    const asked = new Set(termsOf(query))
    const terms = [...asked]
      .flatMap((term) => {
        const posting = this.#postings.get(term)
        return posting ? { term, posting, rarity: Math.log(1 + this.#documents.size / posting.documents.size) } : []
      })
      .sort((a, b) => b.rarity - a.rarity)
      .slice(0, QUERY_TERMS)
    const candidates = new Set<Document>()
    for (const { posting } of terms) {
      if (candidates.size >= CANDIDATES) break
      posting.champions ??= championsOf(posting.documents)
      for (const [document] of posting.champions) candidates.add(document)
    }
    const matches = [...candidates].map(({ path, weights, subject }) => {
      let score = 0
      let evidence = 0
      for (const { term, rarity } of terms) {
        const weight = weights.get(term)
        if (weight === undefined) continue
        score += rarity * weight
        evidence += subject.has(term) ? 2 : 1
      }
      return { path, score, convincing: evidence >= Math.min(asked.size, asked.size > 30 ? 3 : 2) }
    })
    return matches.sort((a, b) => b.score - a.score || (a.path < b.path ? 1 : -1))
  }
}

function championsOf(documents: Map<Document, number>): Weighted[] {
  const champions: Weighted[] = []
  for (const entry of documents) admit(champions, entry)
  return champions
}

/** Puts a document in its place among the champions, if it has one. */
function admit(champions: Weighted[], entry: Weighted): void {
  const [{ path }, weight] = entry
  const outranks = (other: Weighted) => other[1] > weight || (other[1] === weight && other[0].path > path)
  const place = champions.findLastIndex(outranks) + 1
  if (place < CHAMPIONS) champions.splice(place, 0, entry)
  if (champions.length > CHAMPIONS) champions.pop()
}
