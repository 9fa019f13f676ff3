import { fairShares } from '../lib/shares.ts'
import { termsOf } from '../lib/terms.ts'
import { clip } from '../lib/text.ts'
import type { MemoryHit } from '../protocol/features/memory/memory.ts'
import type { Catalogue } from './catalogue.ts'
import { isSystem, linesOf, type Note } from './files.ts'
import type { Seen } from './seen.ts'

/** What a briefing says of one file. */
export interface Passage {
  path: string
  description: string
  text: string
  /** Set if the context has the file already, and `text` is only what is new in it. */
  removed?: string[]
  /** Whether older text was left out, to stay within a limit. */
  cut: boolean
}

const QUERY_CHARACTERS = 2000
const EXCERPT_CHARACTERS = 400
/** A match that scores less than this share of the best one is noise. */
const SHARE_OF_BEST = 0.35
const SHORTEST_PASSAGE = 200

export function search({ ranking, notes }: Catalogue, query: string, limit: number): MemoryHit[] {
  const asked = new Set(termsOf(query))
  const hits = (line: string) => new Set(termsOf(line).filter((term) => asked.has(term))).size
  return ranking
    .search(query)
    .slice(0, limit)
    .flatMap(({ path }) => notes.get(path) ?? [])
    .map(({ path, description, text }) => {
      const lines = linesOf(text)
      const counts = lines.map(hits)
      const from = counts.indexOf(Math.max(...counts))
      return { path, description, excerpt: clip(lines.slice(from).join('\n'), EXCERPT_CHARACTERS) }
    })
}

/** The files that bear on a task, best first. */
export function relevant({ ranking, notes }: Catalogue, task: string, limit: number): Note[] {
  const matches = ranking.search(task.slice(0, QUERY_CHARACTERS)).filter((one) => one.convincing && !isSystem(one.path))
  const least = (matches[0]?.score ?? 0) * SHARE_OF_BEST
  return matches.slice(0, limit).flatMap(({ path, score }) => (score >= least && notes.get(path)) || [])
}

/** What of these files a context lacks, each within its limit and all within the budget. Marks it as seen. */
export function passagesFor(system: Note[], recalled: Note[], seen: Seen, budget: number): Passage[] {
  const draft = (note: Note) => {
    const { added, removed } = seen.news(note.path, note.text)
    const isKnown = seen.has(note.path)
    return added.length + removed.length > 0
      ? { note, text: isKnown ? added.join('\n') : note.text, removed, isKnown }
      : []
  }
  const [always, others] = [system.flatMap(draft), recalled.flatMap(draft)]
  const shares = fairShares(
    always.map(({ note, text }) => Math.min(text.length, note.limit)),
    budget,
  )
  let left = budget
  return [...always, ...others].flatMap(({ note, text: whole, removed, isKnown }, at) => {
    const { path, description, limit } = note
    const room = shares[at] ?? Math.min(limit, left)
    if (at >= always.length && left < Math.min(whole.length, SHORTEST_PASSAGE)) return []
    const text = newest(whole, room)
    const cut = text.length < whole.length
    left -= text.length
    // Lines that were cut count as seen too, or each wake would bring another helping of them.
    seen.set(path, note.text)
    return { path, description, text, cut, ...(isKnown && { removed }) }
  })
}

/** Files grow at the end, so that is the part to keep. */
function newest(text: string, characters: number): string {
  if (text.length <= characters) return text
  const tail = text.slice(text.length - characters)
  return tail.slice(tail.indexOf('\n') + 1).toWellFormed()
}
