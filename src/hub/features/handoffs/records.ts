import { isoTime } from '../../../lib/time.ts'
import type { Handoff } from '../../../protocol/features/handoffs/handoff.ts'
import type { DeliveryRow } from '../../../store/schema.ts'
import { conversationAt } from '../../core/channels/conversations.ts'
import { holdOn } from '../../core/deliveries/holds.ts'
import { findDeliveryOf } from '../../core/deliveries/records.ts'
import { viewDelivery } from '../../core/deliveries/view.ts'
import { findPlaced, type PlacedAgent, RUNNING } from '../../core/hosts/agents.ts'
import { findHost } from '../../core/hosts/terminals.ts'
import { messageId, numbered, threadId } from '../../core/ids.ts'
import { getMember } from '../../core/members.ts'
import type { Scope, Tx } from '../../core/scope.ts'
import type { HandoffRow } from './tables.ts'

export const handoffId = numbered('handoff', 'handoff')

export function selectHandoffs({ db }: Pick<Scope, 'db'>) {
  return db.selectFrom('handoffs').selectAll()
}

export function underWay(scope: Pick<Scope, 'db'>) {
  return selectHandoffs(scope).where('state', 'in', ['writing', 'offered'])
}

/** What a handoff waits on: the request to write it, and then the briefing on its way to the successor. */
export function awaitedDelivery(scope: Scope, row: HandoffRow): Promise<DeliveryRow | undefined> {
  return findDeliveryOf(scope, row.briefing_seq ?? row.request_seq, row.briefing_seq === null ? row.from_id : row.to_id)
}

export async function viewHandoff(scope: Scope, row: HandoffRow): Promise<Handoff> {
  const authors = scope.db.selectFrom('messages').select('author_id')
  const briefing = await authors.where('seq', '=', row.briefing_seq ?? 0).executeTakeFirst()
  return {
    id: handoffId.format(row.id),
    from: (await getMember(scope, row.from_id)).name,
    to: (await getMember(scope, row.to_id)).name,
    harness: row.harness,
    threadId: threadId.format(row.thread_id),
    state: row.state,
    briefingId: messageId.formatOrNull(row.briefing_seq),
    source: briefing ? (briefing.author_id === row.from_id ? 'agent' : 'store') : null,
    ...(await obstacleTo(scope, row)),
    createdAt: isoTime(row.created_at),
  }
}

async function obstacleTo(scope: Scope, row: HandoffRow): Promise<Pick<Handoff, 'waitingFor' | 'stalled'>> {
  const delivery = row.state === 'writing' || row.state === 'offered' ? await awaitedDelivery(scope, row) : undefined
  if (!delivery) return { waitingFor: null, stalled: false }
  const { reason } = await viewDelivery(scope, delivery.id)
  if (row.state === 'writing') return { waitingFor: reason, stalled: false }
  const successor = await findPlaced(scope, row.to_id)
  const stalled = !successor || !(await willWake(scope, successor))
  if (!stalled && successor.state === 'starting') return { waitingFor: 'it is starting', stalled }
  return { waitingFor: successor?.error ? `${reason}. ${successor.error}` : reason, stalled }
}

async function willWake(scope: Scope, agent: PlacedAgent): Promise<boolean> {
  const host = await findHost(scope, agent.host_id)
  if (!host || host.live_until <= scope.now || !RUNNING.includes(agent.state)) return false
  // Until it has started, the quota on record is that of the old session's account.
  return agent.state === 'starting' || !holdOn(scope, agent)
}

export async function announceHandoff(tx: Tx, row: HandoffRow): Promise<Handoff> {
  const handoff = await viewHandoff(tx, row)
  tx.emit({ type: 'handoff.changed', handoff }, (await conversationAt(tx, row)).channel.audience)
  return handoff
}

export async function changeHandoff(tx: Tx, row: HandoffRow, changes: Partial<HandoffRow>): Promise<Handoff> {
  await tx.db.updateTable('handoffs').set(changes).where('id', '=', row.id).execute()
  return announceHandoff(tx, { ...row, ...changes })
}
