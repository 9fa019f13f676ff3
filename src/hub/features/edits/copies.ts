import { type Erasure, rewriteEvents, scrubbed } from '../../core/erasure.ts'
import type { Tx } from '../../core/scope.ts'

/** The copies in the core's own tables, messages apart: what agents did with the words, and how they failed. */
export async function eraseFromCore(tx: Tx, erasure: Erasure): Promise<string[]> {
  const { db } = tx
  const { readers, since, scrub, scrubJson } = erasure
  await eraseFromCalls(tx, erasure)
  await db.updateTable('request_keys').set({ result: null }).where('at', '>=', since.at).execute()
  if (readers.length === 0) return []

  const activity = db.selectFrom('activity').selectAll().where('member_id', 'in', readers).where('at', '>=', since.at)
  for (const row of await activity.execute()) {
    const changes = scrubbed(row, { text: scrub })
    const entry = db.updateTable('activity').where('member_id', '=', row.member_id).where('id', '=', row.id)
    if (changes) await entry.set(changes).execute()
  }
  const own = db
    .selectFrom('deliveries')
    .select(['id', 'note'])
    .where('message_seq', '=', erasure.message?.seq ?? 0)
  for (const row of await own.where('attempts', '>', 0).execute()) {
    const changes = scrubbed(row, { note: scrub })
    if (changes) await db.updateTable('deliveries').set(changes).where('id', '=', row.id).execute()
  }
  for (const row of await db.selectFrom('agents').selectAll().where('member_id', 'in', readers).execute()) {
    const changes = scrubbed(row, { error: scrub })
    if (changes) await db.updateTable('agents').set(changes).where('member_id', '=', row.member_id).execute()
  }
  await rewriteEvents(tx, { types: ['agent.failed'], seq: since.seq, ids: readers }, (data) =>
    scrubJson(data, ['text']),
  )
  return []
}

/** A call is removed once it is answered, so these are the few in flight, and those that a crash left. */
async function eraseFromCalls({ db, now }: Tx, { scrubJson }: Erasure): Promise<void> {
  await db.deleteFrom('host_calls').where('expires_at', '<', now).execute()
  const prose = (json: string) => scrubJson(json, ['text', 'query', 'goal', 'summary', 'excerpt'])
  for (const row of await db.selectFrom('host_calls').selectAll().execute()) {
    const changes = scrubbed(row, { call: prose, reply: prose })
    if (changes) await db.updateTable('host_calls').set(changes).where('id', '=', row.id).execute()
  }
}
