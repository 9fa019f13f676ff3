import type { Parsed } from '../../protocol/operations/index.ts'
import type { TurnRow } from '../../store/schema.ts'
import type { UsageRow } from '../../store/tables/spend.ts'
import { assertSession } from '../credentials.ts'
import { turnId } from '../ids.ts'
import type { Caller, Tx } from '../scope.ts'
import { vitalsOf } from '../supervision/vitals.ts'
import { lastTurn } from '../turns/records.ts'
import { charge } from './budgets.ts'
import { dayOf } from './days.ts'

const NOTHING = { input_tokens: 0, output_tokens: 0, cache_read_tokens: 0, cache_write_tokens: 0, turns: 0 }

export async function recordUsage(tx: Tx, caller: Caller, input: Parsed<'usage.record'>): Promise<void> {
  assertSession(caller)
  const { key, usage, model, purpose } = input
  const own = tx.db.selectFrom('turns').selectAll().where('member_id', '=', caller.id)
  const turn = await (input.turnId
    ? own.where('id', '=', turnId.parse(input.turnId)).executeTakeFirst()
    : lastTurn(tx, caller.id))
  await enter(tx, caller.id, turn, {
    key: `report ${key}`,
    purpose,
    model,
    input_tokens: usage.inputTokens,
    output_tokens: usage.outputTokens,
    cache_read_tokens: usage.cacheReadTokens,
    cache_write_tokens: usage.cacheWriteTokens,
    cost_usd: usage.costUsd,
  })
}

/** A turn counts as it starts, so that agents working side by side cannot pass a budget of turns together. */
export function countTurn(tx: Tx, turn: TurnRow): Promise<void> {
  return enter(tx, turn.member_id, turn, { key: turnId.format(turn.id), turns: 1 })
}

/** For a turn that the provider refused. */
export async function refundTurn(tx: Tx, turn: TurnRow): Promise<void> {
  const entry = await tx.db
    .deleteFrom('usage')
    .where('member_id', '=', turn.member_id)
    .where('key', '=', turnId.format(turn.id))
    .returningAll()
    .executeTakeFirst()
  if (entry) await charge(tx, { ...entry, turns: -1 })
}

async function enter(tx: Tx, memberId: string, turn: TurnRow | undefined, entry: Partial<UsageRow> & { key: string }) {
  const row: UsageRow = {
    member_id: memberId,
    purpose: 'agent',
    channel_id: turn?.channel_id ?? null,
    thread_id: turn?.thread_id ?? null,
    project: (await vitalsOf(tx, memberId)).project,
    model: null,
    cost_usd: null,
    at: tx.now,
    day: dayOf(tx),
    ...NOTHING,
    ...entry,
  }
  const isNew = await tx.db
    .insertInto('usage')
    .values(row)
    .onConflict((conflict) => conflict.doNothing())
    .returning('key')
    .executeTakeFirst()
  if (isNew) await charge(tx, row)
}
