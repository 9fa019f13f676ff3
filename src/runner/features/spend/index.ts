import { randomUUID } from 'node:crypto'
import type { SessionEvent } from '../../../harnesses/harness.ts'
import { clip, storable } from '../../../lib/text.ts'
import type { HeadlessContext, RunnerFeature, SessionHooks } from '../../core/feature.ts'
import type { HubCall } from '../../core/hub-call.ts'

/** The context is measured this long after it grew, so that a quick run of steps or wakes does not wait for it. */
const MEASURE_AFTER_MS = 1000

export const spend: RunnerFeature = { headlessSession: meter }

/** Records what a session spends before its turn ends, so that a budget holds the very next one. */
function meter({ hub, session, turnId }: HeadlessContext): SessionHooks {
  let timer: NodeJS.Timeout | undefined
  const measure = async () => {
    timer = undefined
    const context = await session.contextUsage?.()
    if (context) await hub('supervision.measured', { context })
  }
  // The figure is only shown, and the next step brings another.
  const measureSoon = () => {
    timer ??= setTimeout(() => measure().catch(() => undefined), MEASURE_AFTER_MS).unref()
  }

  return {
    async observe(event) {
      if (event.type === 'usage') await recordUsage(hub, event, 'agent', turnId())
      if (['tool-result', 'turn-ended', 'compacted'].includes(event.type)) measureSoon()
    },
    close: async () => clearTimeout(timer),
  }
}

export async function recordUsage(
  hub: HubCall,
  { usage, model }: Extract<SessionEvent, { type: 'usage' }>,
  purpose: 'agent' | 'supervisor',
  turnId: string | undefined,
): Promise<void> {
  await hub('usage.record', {
    key: randomUUID(),
    usage,
    model: model ? storable(clip(model, 200)) : null,
    purpose,
    turnId,
  })
}
