import { seqOf } from '../protocol/core/address.ts'
import type { HubEvent } from '../protocol/events.ts'
import { insertRows } from './insert-rows.ts'
import { prepared } from './prepared.ts'
import type { Db } from './schema.ts'
import type { Commit } from './store.ts'

const readCounter = prepared((db) => db.selectFrom('meta').select('value').where('key', '=', 'seq'))
const setCounter = prepared((db, { value }: { value: number }) =>
  db.updateTable('meta').set({ value }).where('key', '=', 'seq'),
)

export async function lastSeq(db: Db): Promise<number> {
  const [counter] = await readCounter(db, {})
  if (!counter) throw new Error('The store has lost its event counter.')
  return counter.value
}

const readPruned = prepared((db) => db.selectFrom('meta').select('value').where('key', '=', 'pruned_seq'))

/** The log is whole only after this `seq`. */
export async function prunedSeq(db: Db): Promise<number> {
  return (await readPruned(db, {}))[0]?.value ?? 0
}

export async function appendEvents(db: Db, commit: Commit): Promise<void> {
  if (commit.lastSeq === commit.afterSeq) return
  const rows = commit.events.map(({ event, audience }) => ({
    seq: event.seq,
    at: Date.parse(event.at),
    type: event.type,
    audience,
    // A message shares its event's seq and is stored once, in its own table.
    data: event.type === 'message.posted' ? null : dataOf(event),
  }))
  await insertRows(db, 'events', rows)
  await setCounter(db, { value: commit.lastSeq })
}

function dataOf({ seq, at, type, ...fields }: HubEvent): string {
  if (type !== 'message.edited' && type !== 'message.deleted') return JSON.stringify(fields)
  // These too only refer to their message, so that the next edit leaves no copy here.
  const { message, ...rest } = fields as Extract<HubEvent, { type: typeof type }>
  return JSON.stringify({ messageSeq: seqOf(message.id), ...rest })
}
