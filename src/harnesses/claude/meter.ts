import type { Usage } from '../../protocol/core/usage.ts'
import type { CallUsage } from './wire.ts'

const CALLS_REMEMBERED = 200

/** Claude Code repeats a model call's counts with each part of its answer, and they grow as it goes. */
export class CallMeter {
  readonly #counted = new Map<string, Omit<Usage, 'costUsd'>>()

  /** What has not been counted yet of that call, if anything. */
  take(callId: string, given: CallUsage): Usage | undefined {
    const before = this.#counted.get(callId)
    const now = {
      inputTokens: Math.max(before?.inputTokens ?? 0, given.input_tokens ?? 0),
      outputTokens: Math.max(before?.outputTokens ?? 0, given.output_tokens ?? 0),
      cacheReadTokens: Math.max(before?.cacheReadTokens ?? 0, given.cache_read_input_tokens ?? 0),
      cacheWriteTokens: Math.max(before?.cacheWriteTokens ?? 0, given.cache_creation_input_tokens ?? 0),
    }
    this.#counted.set(callId, now)
    for (const oldest of this.#counted.keys()) {
      if (this.#counted.size <= CALLS_REMEMBERED) break
      this.#counted.delete(oldest)
    }
    const more = (kind: keyof typeof now) => now[kind] - (before?.[kind] ?? 0)
    const usage = {
      inputTokens: more('inputTokens'),
      outputTokens: more('outputTokens'),
      cacheReadTokens: more('cacheReadTokens'),
      cacheWriteTokens: more('cacheWriteTokens'),
    }
    return Object.values(usage).some(Boolean) ? { ...usage, costUsd: null } : undefined
  }
}
