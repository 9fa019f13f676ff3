import { type Erasure, rewriteEvents, scrubbed } from '../../core/erasure.ts'
import type { Tx } from '../../core/scope.ts'
import { escalationId } from './records.ts'

export async function eraseFromEscalations(tx: Tx, { readers, since, scrub, scrubJson }: Erasure): Promise<string[]> {
  if (readers.length === 0) return []
  for (const row of await tx.db.selectFrom('escalations').selectAll().where('member_id', 'in', readers).execute()) {
    const changes = scrubbed(row, { reason: (text) => (row.id > since.seq ? scrub(text) : text), resolution: scrub })
    if (!changes) continue
    await tx.db.updateTable('escalations').set(changes).where('id', '=', row.id).execute()
    const events = { seq: since.seq, ids: [escalationId.format(row.id)] }
    await rewriteEvents(tx, { ...events, types: ['escalation.opened', 'escalation.closed'] }, (data) =>
      scrubJson(data, ['reason', 'resolution']),
    )
  }
  return []
}
