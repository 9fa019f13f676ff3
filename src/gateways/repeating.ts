import { pause } from '../lib/signals.ts'
import { hasCode } from '../protocol/core/errors.ts'
import type { GatewayContext, RunningGateway } from './gateway.ts'

const INTERVAL_MS = 1000

/** A gateway that has something to do every second. `end` is its last step. */
export function repeating(
  { log }: Pick<GatewayContext, 'log'>,
  name: string,
  step: (signal: AbortSignal) => Promise<void>,
  end?: () => Promise<unknown>,
): RunningGateway {
  const stopping = new AbortController()
  // The hub itself reports a store that is away.
  const complain = (error: unknown) =>
    stopping.signal.aborted ||
    hasCode(error, 'storage_failed', 'unavailable') ||
    log.error({ err: error }, `${name} failed`)
  const running = (async () => {
    while (await pause(INTERVAL_MS, stopping.signal)) await step(stopping.signal).catch(complain)
  })()
  return {
    async close() {
      stopping.abort()
      await running
      await end?.()
    },
  }
}
