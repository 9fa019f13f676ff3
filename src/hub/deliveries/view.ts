import type { Delivery } from '../../protocol/records.ts'
import { count } from '../../protocol/text.ts'
import { deliveryId, messageId } from '../ids.ts'
import type { Scope } from '../scope.ts'
import { selectStanding } from '../turns/standing.ts'
import { HOP_LIMIT } from './create.ts'

export function selectDeliveries(scope: Scope) {
  return selectStanding(scope)
    .innerJoin('deliveries', 'deliveries.member_id', 'members.id')
    .selectAll('deliveries')
    .select(['members.name', 'members.kind', 'agents.state as agent_state'])
    .orderBy('deliveries.id')
}

type Joined = Awaited<ReturnType<ReturnType<typeof selectDeliveries>['execute']>>[number]

export function toDelivery(scope: Scope, row: Joined): Delivery {
  return {
    id: deliveryId.format(row.id),
    messageId: messageId.format(row.message_seq),
    member: row.name,
    memberId: row.member_id,
    cause: row.cause,
    intent: row.intent,
    rights: row.rights,
    state: row.state,
    reason: reasonFor(scope, row),
    attempts: row.attempts,
    owed: row.owed === 1,
  }
}

export async function deliveriesOf(scope: Scope, messageSeq: number): Promise<Delivery[]> {
  const rows = await selectDeliveries(scope).where('message_seq', '=', messageSeq).execute()
  return rows.map((row) => toDelivery(scope, row))
}

export async function viewDelivery(scope: Scope, id: number): Promise<Delivery> {
  return toDelivery(scope, await selectDeliveries(scope).where('deliveries.id', '=', id).executeTakeFirstOrThrow())
}

function reasonFor(scope: Scope, row: Joined): string {
  const blocked = row.approval ? `, which waits for approval ${row.approval}` : ''
  switch (row.state) {
    case 'pending':
      return waitsFor(scope, row, blocked)
    case 'claimed':
      return row.lease ? `claimed by ${row.name}` : `handed to the turn${blocked}; the model has not seen it yet`
    case 'seen':
      return `in ${row.name}'s running turn${blocked}`
    case 'acked':
      return row.owed && row.kind === 'agent' && row.turn_id !== null
        ? `${row.name} has asked others, and will answer when they have`
        : (row.note ?? 'done')
    case 'held':
      return row.note === HOP_LIMIT
        ? `hop limit: hop ${row.hop} is past ${scope.settings.hopLimit}`
        : (row.note ?? 'held')
    case 'dead':
      return row.attempts > 0 ? `${count(row.attempts, 'failed attempt')}; the last: ${row.note}` : (row.note ?? 'dead')
  }
}

function waitsFor({ now }: Scope, row: Joined, blocked: string): string {
  const { name } = row
  if (row.kind === 'human') return `${name} has not read it yet`
  if (row.agent_state === 'stopped') return `${name} is stopped; it waits in the inbox`
  if (row.agent_state === 'failed') return `${name} has failed and is not running; it waits in the inbox`
  if ((row.live_until ?? 0) <= now) return `${name} is dormant (no live host); it waits in the inbox`
  if (row.due_at > now) {
    const seconds = Math.ceil((row.due_at - now) / 1000)
    return row.attempts > 0 ? `retrying in ${seconds} s after: ${row.note}` : `in the next digest, in ${seconds} s`
  }
  if (row.agent_state === 'starting') return `${name} is starting`
  return row.running_turn === null ? `waking ${name}` : `queued: ${name} is in a turn${blocked}`
}
