import { sql } from 'kysely'
import type { Quotations } from '../../lib/quotations.ts'
import type { HubEvent } from '../../protocol/events.ts'
import type { MemberRow, MessageRow, Millis } from '../../store/schema.ts'
import type { Call, Tx } from './scope.ts'

/** Work outside the store. It gives a sentence for each copy that was out of reach. */
type Later = (call: Call) => Promise<string[]>

/** Words that must leave the record: those of a deleted message, those that an edit replaced, or a forgotten memory. */
export interface Erasure {
  /** Where in the log the words were first said, and when. No copy is older. */
  since: { seq: number; at: Millis }
  /** The message as it was, if they were a message's. Its row has been changed already. */
  message?: MessageRow | undefined
  /** Whether the whole message goes, and with it whatever belongs to it. */
  deleted: boolean
  /** Who asked for it, whom a hook may refuse by throwing. Nobody did if the message has had its time. */
  by?: MemberRow | undefined
  /** The ids of the agents that had been given them. */
  readers: string[]
  /** Gives a text without what it quotes of the words, or the same text if it quotes none. */
  scrub(text: string): string
  /** Takes out only what looks like a secret. It is for what someone wrote in their own words. */
  scrubRare(text: string): string
  /** `scrub` for the strings under these keys, at any depth. Name prose only, never what a program reads back. */
  scrubJson(json: string, keys: readonly string[]): string
  /** What hooks have left to be done after the commit, and before the call returns. */
  later: Later[]
}

export function erasureOf(
  quotations: Quotations,
  facts: Omit<Erasure, 'scrub' | 'scrubRare' | 'scrubJson' | 'later'>,
): Erasure {
  const scrub = (text: string) => quotations.scrub(text)
  const scrubRare = (text: string) => quotations.scrubRare(text)
  return { ...facts, scrub, scrubRare, scrubJson: (json, keys) => mapProse(json, keys, scrub), later: [] }
}

/** Changes the strings under some keys, and those in lists there. Gives the same text if none has changed. */
export function mapProse(json: string, keys: readonly string[], change: (text: string) => string): string {
  const changed = (value: unknown): unknown => {
    if (Array.isArray(value)) return value.map(changed)
    return typeof value === 'string' ? change(value) : value
  }
  const after = JSON.stringify(JSON.parse(json, (key, value: unknown) => (keys.includes(key) ? changed(value) : value)))
  return after === JSON.stringify(JSON.parse(json)) ? json : after
}

/** The columns of a row that these functions change, if there are any. */
export function scrubbed<Column extends string>(
  row: Record<NoInfer<Column>, string | null>,
  columns: Record<Column, (text: string) => string>,
): Partial<Record<Column, string>> | undefined {
  const changes = (Object.keys(columns) as Column[]).flatMap((column) => {
    const before = row[column]
    const after = before && columns[column](before)
    return after === before ? [] : [[column, after]]
  })
  return changes.length > 0 ? (Object.fromEntries(changes) as Partial<Record<Column, string>>) : undefined
}

/** The condition of the index `events_by_type`, which leaves out what every message brings. */
export const INDEXED = sql<boolean>`data is not null and type <> 'delivery.changed' and type <> 'cursor.moved'`

/** Rewrites the data of the events of some types from `seq` on that name one of the ids. */
export async function rewriteEvents(
  { db }: Tx,
  { types, seq, ids }: { types: HubEvent['type'][]; seq: number; ids: string[] },
  rewrite: (data: string) => string,
): Promise<void> {
  const events = db.selectFrom('events').select(['seq', 'data']).where(INDEXED).where('seq', '>=', seq)
  for (const type of types) {
    for (const id of ids) {
      for (const row of await events.where('type', '=', type).where('data', 'like', `%"${id}"%`).execute()) {
        const changes = scrubbed(row, { data: rewrite })
        if (changes) await db.updateTable('events').set(changes).where('seq', '=', row.seq).execute()
      }
    }
  }
}

/** Ends an erasure that has been committed: does what its hooks left, and clears the store's files. */
export async function finishErasure(call: Call, { later }: Pick<Erasure, 'later'>): Promise<string[]> {
  const remains: string[] = []
  for (const work of later) remains.push(...(await work(call)))
  return [
    ...remains,
    ...(await call.purge()),
    'Backups and exports made before now are unchanged, those in BULLPEN_HOME/store too.',
    'If it was a secret, rotate it.',
  ]
}
