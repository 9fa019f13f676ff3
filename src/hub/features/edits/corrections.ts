import type { Claimed } from '../../../protocol/hosting.ts'
import { prepared } from '../../../store/prepared.ts'
import type { MemberRow } from '../../../store/schema.ts'
import { loadMessages } from '../../core/messages/records.ts'
import type { Scope, Tx } from '../../core/scope.ts'
import type { CorrectionRow } from './tables.ts'

const CORRECTIONS_PER_BRIEFING = 20

/** It makes no delivery, so it wakes nobody. */
export async function correct(tx: Tx, memberId: string, messageSeq: number): Promise<void> {
  const row: CorrectionRow = { member_id: memberId, message_seq: messageSeq, id: tx.nextSeq() }
  await tx.db
    .insertInto('corrections')
    .values(row)
    .onConflict((conflict) => conflict.columns(['member_id', 'message_seq']).doUpdateSet({ id: row.id }))
    .execute()
}

const unheard = prepared((db, { id }: MemberRow) =>
  db.selectFrom('corrections').selectAll().where('member_id', '=', id).orderBy('id').limit(CORRECTIONS_PER_BRIEFING),
)

export async function withCorrections(scope: Scope, agent: MemberRow, claimed: Claimed): Promise<Claimed> {
  const rows = await unheard(scope.db, agent)
  if (rows.length === 0) return claimed
  const seqs = rows.map((row) => row.message_seq)
  const message = await loadMessages(scope, seqs)
  return { ...claimed, corrections: rows.map(({ id, message_seq }) => ({ id, message: message(message_seq) })) }
}

export async function markHeard({ db }: Tx, memberId: string, ids: number[]): Promise<void> {
  if (ids.length > 0)
    await db.deleteFrom('corrections').where('member_id', '=', memberId).where('id', 'in', ids).execute()
}
