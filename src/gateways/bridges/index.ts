import { Bridges } from '../../hub/features/bridges/gateway-api.ts'
import { linkedAbort, within } from '../../lib/signals.ts'
import type { Gateway } from '../gateway.ts'
import { repeating } from '../repeating.ts'

const LAST_WORDS_MS = 3000

/** Runs each bridge in the one hub that runs the periodic jobs. No service's library is loaded until it has a bridge. */
export const bridges: Gateway = {
  async start(context) {
    const { hub, log } = context
    const running = new Map<string, { stop(): void; ended: Promise<void> }>()

    async function step(stopping: AbortSignal): Promise<void> {
      const rows = hub.runsJobs ? await hub.gatewayApi(Bridges).list() : []
      const wanted = new Map(rows.map((row) => [`${row.service} ${row.secrets}`, row]))
      for (const [key, { stop }] of running) if (!wanted.has(key)) stop()
      for (const [key, row] of wanted) {
        if (running.has(key)) continue
        const { runBridge } = await import('./bridge.ts')
        const { signal, abort } = linkedAbort(stopping)
        const ended = runBridge(context, row, signal)
          .catch((error: unknown) => log.error({ err: error }, 'a bridge failed'))
          .finally(() => running.delete(key))
        running.set(key, { stop: abort, ended })
      }
    }
    return repeating(context, 'starting bridges', step, () =>
      within(LAST_WORDS_MS, Promise.all([...running.values()].map(({ ended }) => ended))),
    )
  },
}
