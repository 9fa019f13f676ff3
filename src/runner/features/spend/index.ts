import type { HeadlessContext, RunnerFeature, SessionHooks } from '../../core/feature.ts'
import { meter } from './meter.ts'

/** The context is measured this long after it grew, so that a quick run of steps or wakes does not wait for it. */
const MEASURE_AFTER_MS = 1000

export const spend: RunnerFeature = { session: meter, headlessSession: measureContext }

function measureContext({ hub, session }: HeadlessContext): SessionHooks {
  let timer: NodeJS.Timeout | undefined
  const measure = async () => {
    timer = undefined
    const context = await session.contextUsage?.()
    if (context) await hub('supervision.measured', { context })
  }
  return {
    observe({ type }) {
      if (type !== 'tool-result' && type !== 'turn-ended' && type !== 'compacted') return
      // The figure is only shown, and the next step brings another.
      timer ??= setTimeout(() => measure().catch(() => undefined), MEASURE_AFTER_MS).unref()
    },
    close: async () => clearTimeout(timer),
  }
}
