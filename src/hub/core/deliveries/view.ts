import { count } from '../../../lib/text.ts'
import type { Delivery } from '../../../protocol/core/records.ts'
import { preparedWithFeatures } from '../feature.ts'
import { selectMemberStatus } from '../hosts/status.ts'
import { terminalKindOf, UNWOKEN } from '../hosts/terminals.ts'
import { deliveryId, messageId } from '../ids.ts'
import type { Scope } from '../scope.ts'
import { HOP_LIMIT } from './create.ts'
import { hintForHold, MOVED, PAUSED, QUIET, quietEnd } from './holds.ts'

export function selectDeliveries(scope: Pick<Scope, 'db' | 'features'>) {
  return selectMemberStatus(scope)
    .innerJoin('deliveries', 'deliveries.member_id', 'members.id')
    .selectAll('deliveries')
    .select([
      'members.name',
      'members.kind',
      'agents.state as agent_state',
      'agents.spec',
      'agents.ticket',
      'hosts.capabilities',
    ])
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
    retryable: row.state === 'dead' || (row.state === 'held' && row.note !== PAUSED && !hintForHold(scope, row.note)),
  }
}

const ofMessage = preparedWithFeatures((scope, { messageSeq }: { messageSeq: number }) =>
  selectDeliveries(scope).where('message_seq', '=', messageSeq),
)

export async function deliveriesOf(scope: Scope, messageSeq: number): Promise<Delivery[]> {
  const rows = await ofMessage(scope, { messageSeq })
  return rows.map((row) => toDelivery(scope, row))
}

export async function viewDelivery(scope: Scope, id: number): Promise<Delivery> {
  return toDelivery(scope, await selectDeliveries(scope).where('deliveries.id', '=', id).executeTakeFirstOrThrow())
}

function reasonFor(scope: Scope, row: Joined): string {
  const blocked = row.waits_for ? `, which waits for ${row.waits_for}` : ''
  switch (row.state) {
    case 'pending':
      return waitsFor(scope, row, blocked)
    case 'claimed':
      return row.lease ? `claimed by ${row.name}` : `handed to the turn${blocked}; the model has not seen it yet`
    case 'seen':
      return `in ${row.name}'s running turn${blocked}`
    case 'acked':
      if (!row.owed && row.answer_seq !== null) return `answered in ${messageId.format(row.answer_seq)}`
      return row.owed && row.kind === 'agent' && row.turn_id !== null
        ? `${row.name} has asked others, and will answer when they have`
        : (row.note ?? 'done')
    case 'held':
      return heldFor(scope, row)
    case 'dead':
      return row.attempts > 0 ? `${count(row.attempts, 'failed attempt')}; the last: ${row.note}` : (row.note ?? 'dead')
  }
}

function heldFor(scope: Scope, { note, name, hop, spec, message_seq }: Joined): string {
  if (note === HOP_LIMIT) return `hop limit: hop ${hop} is past ${scope.settings.hopLimit}`
  if (note === PAUSED) return `${name} is paused; \`bullpen resume ${name}\` releases it`
  if (note === MOVED)
    return `sent when ${name} worked in another place; \`bullpen retry ${messageId.format(message_seq)}\` has it done here`
  if (note !== QUIET || !spec) return note ?? 'held'
  const end = quietEnd(scope, { spec })
  if (!end) return `quiet hours are over; it is released when ${name} next looks`
  return `quiet hours until ${end}; \`bullpen retry ${messageId.format(message_seq)}\` lets it through`
}

function waitsFor({ now, settings }: Scope, row: Joined, blocked: string): string {
  const { name } = row
  if (row.kind === 'human') return `${name} has not read it yet`
  if (row.kind === 'service') return `${name} has not taken it in yet; it waits in the inbox`
  if (row.agent_state === 'stopped') return `${name} is stopped; it waits in the inbox`
  if (row.agent_state === 'failed') return `${name} has failed and is not running; it waits in the inbox`
  if ((row.live_until ?? 0) <= now) return `${name} is dormant (no live host); it waits in the inbox`
  if (row.due_at > now && (!row.settling || row.attempts > 0)) {
    const seconds = Math.ceil((row.due_at - now) / 1000)
    return row.attempts > 0
      ? `retrying in ${seconds} s after: ${row.note ?? 'a failed turn'}`
      : `in the next digest, in ${seconds} s`
  }
  if (row.note?.startsWith(UNWOKEN)) return `${name} ${row.note}; it will be tried again`
  if (row.agent_state === 'starting') return `${name} is starting`
  if (row.agent_state === 'compacting') return `${name} is compacting its context`
  if (row.ticket !== null)
    return `queued: the cap of ${count(settings.maxConcurrentTurns, 'concurrent turn')} is reached`
  if (row.running_turn === null && terminalKindOf(row)) return `waking ${name} as soon as its terminal is idle`
  return row.running_turn === null ? `waking ${name}` : `queued: ${name} is in a turn${blocked}`
}
