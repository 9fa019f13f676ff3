import { randomUUID } from 'node:crypto'
import type { SessionEvent } from '../../../harnesses/harness.ts'
import { estimateCost, readyPriceOf } from '../../../harnesses/prices.ts'
import { clip, storable } from '../../../lib/text.ts'
import type { Input, Output } from '../../../protocol/operations.ts'
import type { AgentContext, SessionHooks } from '../../core/feature.ts'
import type { HubCall } from '../../core/hub-call.ts'

const MOST_REPLACED = 20_000

type Spent = Pick<Extract<SessionEvent, { type: 'usage' }>, 'usage' | 'model'>

/** Records what a session spends as it goes, and has its turn stopped at a limit. */
export function meter({ hub, spec }: AgentContext): SessionHooks {
  if (spec.model) readyPriceOf(spec.model)
  let turnId: string | undefined
  /** The keys of the reports that the harness's own sum is going to include. */
  const provisional: string[] = []
  /** That sum, by model. It is recorded as one, or a budget would seem to have room between its parts. */
  const sum: Spent[] = []
  let isAtLimit = false
  /** Whether the model has asked for a tool since it last spoke. A turn that is giving its answer is left to end. */
  let goesOn = false

  async function record(event: SessionEvent): Promise<Output<'usage.record'> | undefined> {
    if (event.type === 'plan') return hub('usage.plan', { plan: event.plan })
    if (event.type === 'usage' && provisional.length > 0)
      return void sum.push({ usage: event.usage, model: event.model })
    if (event.type === 'usage') return recordUsage(hub, event, { turnId })
    if (event.type === 'turn-ended') {
      const [[first, ...more], replaces] = [sum.splice(0), provisional.splice(0)]
      return first && recordUsage(hub, first, { turnId, more, replaces })
    }
    if (event.type !== 'usage-so-far' || provisional.length >= MOST_REPLACED) return undefined
    const key = randomUUID()
    provisional.push(key)
    return recordUsage(hub, event, { turnId, key })
  }

  return {
    onTurnStarted(id) {
      turnId = id
    },
    async observe(event) {
      if (event.type === 'tool-call' || event.type === 'text') goesOn = event.type === 'tool-call'
      isAtLimit = (await record(event))?.isAtLimit ?? isAtLimit
      if (event.type === 'turn-ended') [isAtLimit, goesOn] = [false, false]
      if (!isAtLimit || !goesOn) return
      isAtLimit = false
      await hub('usage.stop', {})
    },
  }
}

export async function recordUsage(
  hub: HubCall,
  { usage, model }: Spent,
  rest: Partial<Input<'usage.record'>>,
): Promise<Output<'usage.record'>> {
  // Tokens count against a budget even if they cannot be priced.
  const estimate = usage.costUsd === null && model ? await estimateCost(usage, model).catch(() => null) : null
  return hub('usage.record', {
    key: randomUUID(),
    usage: { ...usage, costUsd: usage.costUsd ?? estimate },
    estimated: estimate !== null,
    model: model ? storable(clip(model, 200)) : null,
    ...rest,
  })
}
