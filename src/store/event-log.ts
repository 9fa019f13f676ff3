import { insertRows } from './insert-rows.ts'
import type { Db } from './schema.ts'
import type { Commit } from './store.ts'

export async function lastSeq(db: Db): Promise<number> {
  const { value } = await db.selectFrom('meta').select('value').where('key', '=', 'seq').executeTakeFirstOrThrow()
  return value
}

export async function appendEvents(db: Db, commit: Commit): Promise<void> {
  if (commit.lastSeq === commit.afterSeq) return
  const rows = commit.events.map(({ event: { seq, at, type, ...fields }, audience }) => ({
    seq,
    at: Date.parse(at),
    type,
    audience,
    // A message shares its event's seq and is stored once, in its own table.
    data: type === 'message.posted' ? null : JSON.stringify(fields),
  }))
  await insertRows(db, 'events', rows)
  await db.updateTable('meta').set({ value: commit.lastSeq }).where('key', '=', 'seq').execute()
}
