import type { Delivery } from '../../protocol/core/records.ts'
import type { HubEvent } from '../../protocol/events.ts'
import { on } from './live.ts'
import type { TeamState } from './state.ts'

/** What has become of a message of yours, for one member. */
export interface Receipt {
  deliveryId: string
  member: string
  stage: 'waiting' | 'held' | 'seen' | 'answered' | 'done' | 'failed'
  /** The hub's words for why. */
  reason: string
  /** Whether `deliveries.retry` could move it on. */
  retryable: boolean
}

export function receiptsOf({ deliveries }: Pick<TeamState, 'deliveries'>, messageId: string): Receipt[] {
  return (deliveries[messageId] ?? []).map((delivery) => {
    const { id, member, reason, retryable } = delivery
    return { deliveryId: id, member, reason, stage: stageOf(delivery), retryable }
  })
}

function stageOf({ state, owed, reason }: Delivery): Receipt['stage'] {
  switch (state) {
    case 'pending':
    case 'claimed':
      return 'waiting'
    case 'acked':
      if (owed) return 'seen'
      return reason.startsWith('answered') ? 'answered' : 'done'
    case 'dead':
      return 'failed'
    default:
      return state
  }
}

/** Why a delivery waits depends on its member's state, and an answer can settle one without moving it. */
const changesReasons = on('agent.', 'turn.', 'lease.', 'approval.', 'message.posted')

export function isUnsettled({ state, owed }: Delivery): boolean {
  return state !== 'dead' && (state !== 'acked' || owed)
}

/** The messages whose deliveries have to be read again after an event. */
export function staleReceipts({ deliveries, me }: TeamState, event: HubEvent): string[] {
  if (event.type === 'delivery.changed') return deliveries[event.messageId] ? [event.messageId] : []
  if (!changesReasons(event)) return []
  if (event.type === 'message.posted' && event.message.authorId === me?.id) return [event.message.id]
  const memberId = event.type === 'message.posted' ? event.message.authorId : 'memberId' in event && event.memberId
  const waitsForThem = (delivery: Delivery) => delivery.memberId === memberId && isUnsettled(delivery)
  return Object.keys(deliveries).filter((id) => deliveries[id]?.some(waitsForThem))
}
