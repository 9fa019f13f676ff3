import type { Approval } from '../../../protocol/features/approvals/approval.ts'
import { ALL_BUT_GUESTS, audienceOf, OWNERS } from '../../core/audience.ts'
import { conversationAt } from '../../core/channels/conversations.ts'
import { move } from '../../core/deliveries/records.ts'
import { holderOf } from '../../core/hosts/holder.ts'
import { postNotice } from '../../core/messages/notices.ts'
import type { Tx } from '../../core/scope.ts'
import { getApproval, messagesOf, openApprovals, toApproval } from './records.ts'
import type { ApprovalRow } from './tables.ts'
import { outcomeText } from './wording.ts'

export type Outcome = Pick<ApprovalRow, 'state'> & Partial<Pick<ApprovalRow, 'decided_by' | 'reason' | 'answers'>>

/** Records the outcome, and says it wherever the request was made, so that nobody is left looking at a stale one. */
export async function closeApproval(tx: Tx, row: ApprovalRow, outcome: Outcome): Promise<Approval> {
  await tx.db
    .updateTable('approvals')
    .set({ ...outcome, closed_at: tx.now })
    .where('id', '=', row.id)
    .execute()
  const closed = await getApproval(tx, row.id)
  const approval = toApproval(closed)
  // Any runner, driver or session may be waiting for an offer.
  const waiting = approval.offer ? ALL_BUT_GUESTS : await holderOf(tx, row.member_id)
  const audience = audienceOf(OWNERS, row.member_id, row.overseer_id, waiting)
  tx.emit({ type: 'approval.closed', memberId: row.member_id, approval }, audience)

  const seqs = messagesOf(row)
  if (seqs.length === 0) return approval
  const unread = tx.db.selectFrom('deliveries').selectAll().where('message_seq', 'in', seqs)
  for (const delivery of await unread.where('state', 'in', ['pending', 'held']).execute()) {
    await move(tx, delivery, { step: 'settle', note: `the request was ${outcome.state}` })
  }
  const places = tx.db.selectFrom('messages').select(['channel_id', 'thread_id']).distinct().where('seq', 'in', seqs)
  for (const place of await places.execute()) await postNotice(tx, await conversationAt(tx, place), outcomeText(closed))
  return approval
}

export async function cancelApprovals(tx: Tx, memberId: string): Promise<void> {
  for (const row of await openApprovals(tx).where('member_id', '=', memberId).execute()) {
    await closeApproval(tx, row, { state: 'cancelled', reason: 'the turn that asked is over' })
  }
}
