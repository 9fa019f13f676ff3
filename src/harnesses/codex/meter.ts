import type { Usage } from '../../protocol/core/usage.ts'
import type { Failure } from '../failures.ts'
import type { SessionEvent } from '../harness.ts'
import { limitIn, planOf } from './account.ts'
import type { Notification, Tokens } from './wire.ts'

/** Keeps what Codex says about tokens and limits. It gives running totals for each thread, and often repeats them. */
export class Meter {
  context: { tokens: number; windowTokens: number | null } | undefined
  /** The limit that is used up, if one is. */
  limit: Failure['quota']
  readonly #threadId: string
  readonly #totals = new Map<string | undefined, Tokens>()
  readonly #runningTurns = new Set<string>()

  constructor(threadId: string) {
    this.#threadId = threadId
  }

  take(notification: Notification, model: string | null): SessionEvent | undefined {
    if (notification.method === 'account/rateLimits/updated') {
      const plan = planOf(notification.params.rateLimits)
      this.limit = limitIn(notification.params.rateLimits)
      return plan.windows.length > 0 ? { type: 'plan', plan } : undefined
    }
    const usage = this.#spent(notification)
    return usage && { type: 'usage', usage, model }
  }

  /** Gives what has been spent since the last notification, by this thread or a sub-agent's. */
  #spent({ method, params }: Notification): Usage | undefined {
    if (method === 'turn/started') this.#runningTurns.add(params.turn.id)
    if (method === 'turn/completed') this.#runningTurns.delete(params.turn.id)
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
