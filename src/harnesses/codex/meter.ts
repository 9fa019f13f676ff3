import type { Usage } from '../../protocol/core/usage.ts'
import type { Notification, Tokens } from './wire.ts'

/** Keeps what Codex says about tokens and limits. It gives running totals for each thread, and often repeats them. */
export class Meter {
  context: { tokens: number; windowTokens: number | null } | undefined
  /** When the last of the account's limits that are used up is lifted. */
  resetsAtMs: number | null = null
  readonly #threadId: string
  readonly #totals = new Map<string | undefined, Tokens>()
  readonly #runningTurns = new Set<string>()

  constructor(threadId: string) {
    this.#threadId = threadId
  }

  /** Gives what has been spent since the last notification, by this thread or a sub-agent's. */
  take({ method, params }: Notification): Usage | undefined {
    if (method === 'turn/started') this.#runningTurns.add(params.turn.id)
    if (method === 'turn/completed') this.#runningTurns.delete(params.turn.id)
    if (method === 'account/rateLimits/updated') {
      const { primary, secondary } = params.rateLimits
      const resets = [primary, secondary].map((limit) => (limit && limit.usedPercent >= 100 && limit.resetsAt) || 0)
      this.resetsAtMs = Math.max(...resets) * 1000 || null
    }
    if (method !== 'thread/tokenUsage/updated') return undefined

    const { total, last, modelContextWindow } = params.tokenUsage
    if (params.threadId === this.#threadId)
      this.context = { tokens: last.totalTokens, windowTokens: modelContextWindow ?? null }
    const before = this.#totals.get(params.threadId)
    this.#totals.set(params.threadId, total)
    // After a resume it tells the total of an earlier process.
    if (!this.#runningTurns.has(params.turnId ?? '')) return undefined
    return usageOf((kind) => (before ? Math.max(0, total[kind] - before[kind]) : last[kind]))
  }
}

function usageOf(count: (kind: keyof Tokens) => number): Usage | undefined {
  const outputTokens = count('outputTokens')
  if (count('inputTokens') + outputTokens === 0) return undefined
  const cacheReadTokens = count('cachedInputTokens')
  const cacheWriteTokens = count('cacheWriteInputTokens')
  const inputTokens = Math.max(0, count('inputTokens') - cacheReadTokens - cacheWriteTokens)
  return { inputTokens, outputTokens, cacheReadTokens, cacheWriteTokens, costUsd: null }
}
