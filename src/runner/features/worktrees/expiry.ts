import type { RunnerFeature } from '../../core/feature.ts'
import type { Machine } from '../../machine/machine.ts'

const FIRST_AFTER_MS = 5 * 60_000
const EVERY_MS = 24 * 3_600_000

/** Once a day, deletes what finished work has left in repositories and in the home. */
export function expiry(machine: Machine): RunnerFeature {
  const stopping = new AbortController()
  let dueAtMs = Date.now() + FIRST_AFTER_MS
  let running: Promise<void> | undefined
  return {
    job: {
      events: [],
      async run(hub) {
        if (Date.now() < dueAtMs) return
        dueAtMs = Date.now() + EVERY_MS
        running = import('./expire.ts').then(({ expire }) => expire(machine, hub, stopping.signal))
        await running
      },
      async stop() {
        stopping.abort()
        await running
      },
    },
  }
}
