import { LIMITS } from '../../../protocol/core/limits.ts'
import type { Decision } from '../../../protocol/features/decisions/decision.ts'
import { on, type Query } from '../live.ts'

/** A decision and those that it replaced, newest first. */
export interface Lineage {
  head: Decision
  replaced: Decision[]
}

const MATCHES = 50

/** The lineages that match some words, a tag or a path. With no query, those of the latest thousand decisions. */
export function lineagesFor(query: string): Query<Lineage[]> {
  return {
    staleOn: on('thread.', 'member.renamed'),
    load: async (client, _, signal) =>
      lineagesOf(
        query.trim() === ''
          ? await client.call('decisions.list', { limit: LIMITS.listItems }, signal)
          : await client.call('decisions.why', { query, limit: MATCHES }, signal),
      ),
  }
}

/** Keeps the order in which the heads were given. */
function lineagesOf(decisions: readonly Decision[]): Lineage[] {
  const byThread = new Map(decisions.map((decision) => [decision.threadId, decision]))
  const before = ({ supersedes }: Decision) => (supersedes === null ? undefined : byThread.get(supersedes))
  const followed = new Set(decisions.map(before))
  return decisions
    .filter((decision) => !followed.has(decision))
    .map((head) => {
      const replaced: Decision[] = []
      for (let earlier = before(head); earlier; earlier = before(earlier)) replaced.push(earlier)
      return { head, replaced }
    })
}
