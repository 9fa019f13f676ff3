import { BullpenError } from '../../protocol/core/errors.ts'
import type { Settings } from '../../protocol/settings.ts'

/** A token bucket for each member. It guards against a loop gone wild, so each hub counts by itself. */
export function rateLimit({ requestsPerSecond, requestBurst }: Settings, nowMs = () => performance.now()) {
  const buckets = new Map<string, { tokens: number; atMs: number }>()
  return function admit({ id, name }: { id: string; name: string }): void {
    const atMs = nowMs()
    const last = buckets.get(id) ?? { tokens: requestBurst, atMs }
    const tokens = Math.min(requestBurst, last.tokens + ((atMs - last.atMs) / 1000) * requestsPerSecond)
    if (tokens < 1) {
      const hint = 'Nothing of this request was done. Slow down, or raise `requests_per_second` on the hub.'
      throw new BullpenError(
        'rate_limited',
        `${name} is over the limit of ${requestsPerSecond} requests a second.`,
        hint,
      )
    }
    buckets.set(id, { tokens: tokens - 1, atMs })
  }
}
