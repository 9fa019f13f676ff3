import { type Erasure, rewriteEvents, scrubbed } from '../../core/erasure.ts'
import type { Tx } from '../../core/scope.ts'

export async function eraseFromFindings(tx: Tx, { readers, since, scrub, scrubJson }: Erasure): Promise<string[]> {
  if (readers.length === 0) return []
  const findings = tx.db
    .selectFrom('findings')
    .selectAll()
    .where('member_id', 'in', readers)
    .where('id', '>', since.seq)
  for (const row of await findings.execute()) {
    const changes = scrubbed(row, { text: scrub })
    if (changes) await tx.db.updateTable('findings').set(changes).where('id', '=', row.id).execute()
  }
  await rewriteEvents(tx, { types: ['supervision.found'], seq: since.seq, ids: readers }, (data) =>
    scrubJson(data, ['text']),
  )
  return []
}
