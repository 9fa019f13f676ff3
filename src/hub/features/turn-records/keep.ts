// Writes turns' records, and keeps them within their limits.

import type { Usage } from '../../../protocol/core/usage.ts'
import { RECORD_LIMITS } from '../../../protocol/features/turn-records/index.ts'
import type { Parsed } from '../../../protocol/operations.ts'
import { insertRows } from '../../../store/insert-rows.ts'
import { prepared } from '../../../store/prepared.ts'
import type { TurnRow } from '../../../store/schema.ts'
import type { Erasure } from '../../core/erasure.ts'
import { INDEXED, scrubbed } from '../../core/erasure.ts'
import { whenDue } from '../../core/feature.ts'
import { findAgent, specOf } from '../../core/hosts/agents.ts'
import { turnId } from '../../core/ids.ts'
import type { Caller, Tx } from '../../core/scope.ts'
import { daysAgo } from '../retention/marks.ts'
import type { TurnRecordRow } from './tables.ts'

const PRUNED_AT_ONCE = 20

export async function record(tx: Tx, caller: Caller, input: Parsed<'turns.record'>): Promise<void> {
  const { db } = tx
  const turn = await db
    .selectFrom('turns')
    .selectAll()
    .where('id', '=', turnId.parse(input.turnId))
    .where('member_id', '=', caller.id)
    .executeTakeFirst()
  if (!turn) throw turnId.missing(input.turnId)
  const row =
    (await db.selectFrom('turn_records').selectAll().where('turn_id', '=', turn.id).executeTakeFirst()) ??
    (await open(tx, turn))

  if (row.key === input.key) return

  // These come a moment late, by when a message that they quote may have been erased.
  const isStale = await wasErasedSince(tx, turn)
  const kept = []
  for (const entry of input.entries) {
    // How a turn ended is kept even past the limit.
    if (row.characters > RECORD_LIMITS.turnCharacters && entry.kind !== 'status') row.left_out++
    else {
      const text =
        isStale && entry.kind === 'told' ? '[Left out, since a message in it was edited or deleted.]' : entry.text
      row.characters += text.length + entry.title.length
      kept.push({ turn_id: turn.id, number: row.entries++, entry: JSON.stringify({ ...entry, text }) })
    }
  }
  if (kept.length > 0) await insertRows(db, 'turn_entries', kept)
  const usages = [...(row.usage ? [JSON.parse(row.usage) as Usage] : []), ...input.usages]
  const { entries, characters, left_out } = row
  const usage = usages.length > 0 ? JSON.stringify(usages.reduce(added)) : null
  await db
    .updateTable('turn_records')
    .set({ entries, characters, left_out, usage, key: input.key })
    .where('turn_id', '=', turn.id)
    .execute()
}

async function wasErasedSince({ db }: Tx, turn: TurnRow): Promise<boolean> {
  const erased = db
    .selectFrom('events')
    .select('seq')
    .where(INDEXED)
    .where('type', 'in', ['message.edited', 'message.deleted'])
  return (await erased.where('seq', '>', turn.id).limit(1).executeTakeFirst()) !== undefined
}

function added(a: Usage, b: Usage): Usage {
  return {
    inputTokens: a.inputTokens + b.inputTokens,
    outputTokens: a.outputTokens + b.outputTokens,
    cacheReadTokens: a.cacheReadTokens + b.cacheReadTokens,
    cacheWriteTokens: a.cacheWriteTokens + b.cacheWriteTokens,
    costUsd: a.costUsd === null && b.costUsd === null ? null : (a.costUsd ?? 0) + (b.costUsd ?? 0),
  }
}

async function open(tx: Tx, { id, member_id, started_at }: TurnRow): Promise<TurnRecordRow> {
  const agent = await findAgent(tx, member_id)
  const cwd = agent ? (agent.checkout ?? specOf(agent).cwd) : ''
  const row = {
    turn_id: id,
    member_id,
    cwd,
    entries: 0,
    characters: 0,
    left_out: 0,
    usage: null,
    key: null,
    started_at,
  }
  await tx.db.insertInto('turn_records').values(row).execute()
  const own = tx.db
    .selectFrom('turn_records')
    .select('turn_id')
    .where('member_id', '=', member_id)
    .orderBy('turn_id', 'desc')
  for (const old of await own.limit(PRUNED_AT_ONCE).offset(RECORD_LIMITS.turnsOfAnAgent).execute())
    await forget(tx, old)
  return row
}

async function forget({ db }: Tx, { turn_id }: Pick<TurnRecordRow, 'turn_id'>): Promise<void> {
  await db.deleteFrom('turn_entries').where('turn_id', '=', turn_id).execute()
  await db.deleteFrom('turn_records').where('turn_id', '=', turn_id).execute()
}

const startedBefore = prepared((db, { at }: { at: number }) =>
  db.selectFrom('turn_records').select('turn_id').where('started_at', '<', at).limit(PRUNED_AT_ONCE),
)

export const prune = whenDue(
  (scope) => startedBefore(scope.db, { at: daysAgo(scope, scope.settings.keepLogDays) }),
  forget,
)

/** A message reaches more agents than it was delivered to, as context and through their tools. */
export async function erase({ db }: Tx, { since, scrubJson }: Erasure): Promise<string[]> {
  const later = db
    .selectFrom('turn_records')
    .innerJoin('turns', 'turns.id', 'turn_id')
    .select('turn_id')
    .where((eb) => eb('ended_at', 'is', null).or('ended_at', '>=', since.at))
  for (const { turn_id } of await later.execute()) {
    for (const row of await db.selectFrom('turn_entries').selectAll().where('turn_id', '=', turn_id).execute()) {
      const changes = scrubbed(row, { entry: (json) => scrubJson(json, ['title', 'text']) })
      if (changes)
        await db
          .updateTable('turn_entries')
          .set(changes)
          .where('turn_id', '=', turn_id)
          .where('number', '=', row.number)
          .execute()
    }
  }
  return []
}
