import { formatCost, formatTokens } from '../../../protocol/features/spend/wording.ts'
import type { TurnEntry, TurnSummary } from '../../../protocol/features/turn-records/index.ts'
import type { Query } from '../live.ts'
import { on } from '../live.ts'

export type WholeTurn = TurnSummary & { page: TurnEntry[] }

/** A record is written a moment behind its turn, and makes no event. */
const POLL_MS = 1500

export function turnsOf(whose: { agent: string } | { change: string }): Query<TurnSummary[]> {
  return {
    staleOn: on('turn.'),
    pollMs: POLL_MS * 2,
    load: (client, _, signal) => client.call('turns.list', whose, signal),
  }
}

export function wholeTurn(id: string): Query<WholeTurn> {
  return {
    staleOn: on('turn.ended', 'message.deleted', 'message.edited'),
    pollMs: POLL_MS,
    async load(client, known, signal) {
      const entries = [...(known?.page ?? [])]
      for (;;) {
        const { page, next, ...summary } = await client.call('turns.get', { id, skip: entries.length }, signal)
        entries.push(...page)
        if (next !== null) continue
        return known?.page.length === entries.length && known.endedAt === summary.endedAt
          ? known
          : { ...summary, page: entries }
      }
    },
  }
}

export function usageInShort({ usage }: TurnSummary): string {
  if (!usage) return 'no tokens reported'
  const { inputTokens, outputTokens, cacheReadTokens, cacheWriteTokens, costUsd } = usage
  const tokens = `${formatTokens(inputTokens + cacheWriteTokens)} in, ${formatTokens(cacheReadTokens)} from cache, ${formatTokens(outputTokens)} out`
  return costUsd === null ? tokens : `${tokens}, ${formatCost(costUsd)}`
}
