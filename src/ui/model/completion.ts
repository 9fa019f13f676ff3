import { nameKey } from '../../protocol/core/names.ts'
import type { TeamState } from './state.ts'

export interface Candidate {
  /** What replaces the word, with its `@` or `#`. */
  text: string
  hint: string
}

/** Candidates for the part of a text from `start` to `end`. */
export interface Completion {
  start: number
  end: number
  candidates: Candidate[]
}

/** Completes the `@name` or `#channel` that ends at the cursor. */
export function complete(state: TeamState, text: string, cursor: number): Completion | undefined {
  const word = /(?<=^|[\s(])[@#]\S*$/.exec(text.slice(Math.max(0, cursor - 64), cursor))?.[0]
  if (!word) return undefined
  const candidates = matching(word.startsWith('@') ? memberCandidates(state) : channelCandidates(state), word.slice(1))
  return candidates.length > 0 ? { start: cursor - word.length, end: cursor, candidates } : undefined
}

export function accept(text: string, { start, end }: Completion, candidate: Candidate) {
  const before = `${text.slice(0, start)}${candidate.text} `
  return { text: before + text.slice(end).replace(/^ /, ''), cursor: before.length }
}

/** What was typed exactly, then what starts with it, then what holds it. A leading sign does not count. */
export function matching<T extends { text: string }>(all: readonly T[], typed: string): T[] {
  const wanted = nameKey(typed)
  const rank = ({ text }: T) => {
    const name = nameKey(text.replace(/^[@#/]/, ''))
    return [name === wanted, name.startsWith(wanted), name.includes(wanted)].indexOf(true)
  }
  return all.filter((one) => rank(one) >= 0).sort((a, b) => rank(a) - rank(b))
}

/** Agents come first, since a mention is most often meant to wake one. */
export function memberCandidates({ members, agents, me }: TeamState): Candidate[] {
  const byId = new Map(agents.map((agent) => [agent.id, agent]))
  return members
    .filter(({ id, kind, role }) => id !== me?.id && kind !== 'service' && role !== 'runner')
    .toSorted((a, b) => Number(byId.has(b.id)) - Number(byId.has(a.id)))
    .map(({ id, name, kind }) => {
      const agent = byId.get(id)
      return { text: `@${name}`, hint: agent ? `${agent.harness}, ${agent.status}` : kind }
    })
}

export function channelCandidates({ channels }: TeamState): Candidate[] {
  return channels.map(({ name, topic }) => ({ text: name, hint: topic }))
}
