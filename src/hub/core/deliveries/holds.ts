import { quietUntil } from '../../../protocol/core/quiet-hours.ts'
import { prepared } from '../../../store/prepared.ts'
import type { AgentRow } from '../../../store/schema.ts'
import { hooks } from '../feature.ts'
import { isAttended, type PlacedAgent, specOf } from '../hosts/agents.ts'
import type { Scope, Tx } from '../scope.ts'
import { move, openDeliveries } from './records.ts'

// The notes of held deliveries.
export const PAUSED = 'paused'
export const QUIET = 'quiet hours'
export const MOVED = 'sent before it moved'
/** The note of a pending delivery that a person has retried, so that quiet hours do not hold it again. */
export const LET_THROUGH = 'let through'

/** `PAUSED`, `QUIET`, or the words of a feature's hold. */
export type Hold = string

export function quietEnd({ settings, now }: Scope, agent: Pick<AgentRow, 'spec'>): string | undefined {
  return quietUntil(specOf(agent).quietHours ?? settings.quietHours, now)
}

/** Why an agent's deliveries are held now. What only a person can end comes first. */
export function holdOn(scope: Scope, agent: PlacedAgent): Hold | undefined {
  if (isAttended(agent.terminal)) return undefined
  if (agent.paused) return PAUSED
  return agent.held_by ?? (quietEnd(scope, agent) ? QUIET : undefined)
}

/** If a feature's hold gave this note: how that can be ended. */
export function hintForHold(scope: Scope, note: string | null): string | undefined {
  return hooks(scope, 'hintForHold')
    .map((hook) => hook(note ?? ''))
    .find(Boolean)
}

const held = prepared((db, agent: PlacedAgent) => openDeliveries({ db }, agent.member_id, ['held']))
const heldOrPending = prepared((db, agent: PlacedAgent) => openDeliveries({ db }, agent.member_id, ['pending', 'held']))

/** Brings an agent's waiting deliveries into line with its hold. Its runner's heartbeat does this as time passes. */
export async function settleHolds(tx: Tx, agent: PlacedAgent): Promise<void> {
  const hold = holdOn(tx, agent)
  const waiting = await (hold ? heldOrPending : held)(tx.db, agent)
  for (let delivery of waiting) {
    const isOutdated =
      (delivery.note === PAUSED || delivery.note === QUIET || hintForHold(tx, delivery.note)) && delivery.note !== hold
    if (delivery.state === 'held' && isOutdated) delivery = await move(tx, delivery, { step: 'unhold' })
    const isExempt = hold === QUIET && delivery.note === LET_THROUGH
    if (hold && delivery.state === 'pending' && !isExempt) await move(tx, delivery, { step: 'hold', note: hold })
  }
}
