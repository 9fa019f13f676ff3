import type { Parsed } from '../../../protocol/operations.ts'
import { prepared } from '../../../store/prepared.ts'
import type { TurnRow } from '../../../store/schema.ts'
import { turnId } from '../../core/ids.ts'
import type { Caller, Tx } from '../../core/scope.ts'
import { lastTurn } from '../../core/turns/records.ts'
import { charge } from './budgets.ts'
import { dayOf } from './days.ts'
import type { UsageRow } from './tables.ts'
import { warnBudgets, warnWorkflow } from './unpriced.ts'
import { updateVitals, vitalsOf } from './vitals.ts'

const NOTHING = {
  input_tokens: 0,
  output_tokens: 0,
  cache_read_tokens: 0,
  cache_write_tokens: 0,
  estimated: 0,
  turns: 0,
} as const

const ownTurn = prepared((db, turn: Pick<TurnRow, 'id' | 'member_id'>) =>
  db.selectFrom('turns').selectAll().where('id', '=', turn.id).where('member_id', '=', turn.member_id),
)

/** Gives the row only if it is new. */
const insert = prepared((db, row: Omit<UsageRow, 'project' | 'workflow_id'>) => {
  const { member_id, key, purpose, channel_id, thread_id, model, at, day } = row
  const { input_tokens, output_tokens, cache_read_tokens, cache_write_tokens, cost_usd, turns } = row
  return db
    .insertInto('usage')
    .values({
      ...{ member_id, key, purpose, channel_id, thread_id, model, at, day, estimated: row.estimated },
      ...{ input_tokens, output_tokens, cache_read_tokens, cache_write_tokens, cost_usd, turns },
      project: db.selectFrom('vitals').select('project').where('member_id', '=', member_id),
      // A workflow has its own thread, and a milestone also the channels of its issues.
      workflow_id: db.fn.coalesce(
        db.selectFrom('workflows').select('id').where('thread_id', '=', thread_id),
        db
          .selectFrom('steps')
          .select('workflow_id')
          .where('channel_id', '=', channel_id)
          .where('thread_id', 'is', null)
          .orderBy('message_seq', 'desc')
          .limit(1),
      ),
    })
    .onConflict((conflict) => conflict.doNothing())
    .returningAll()
})

export async function recordUsage(tx: Tx, caller: Caller, input: Parsed<'usage.record'>): Promise<void> {
  const { key, usage, model, purpose } = input
  const turn = input.turnId
    ? (await ownTurn(tx.db, { member_id: caller.id, id: turnId.parse(input.turnId) }))[0]
    : await lastTurn(tx, caller.id)
  const rows: UsageRow[] = []
  for (const [at, part] of [input, ...input.more].entries()) {
    const entered = await enter(tx, caller.id, turn, {
      key: `report ${key}${at > 0 ? ` ${at}` : ''}`,
      purpose,
      model: part.model,
      input_tokens: part.usage.inputTokens,
      output_tokens: part.usage.outputTokens,
      cache_read_tokens: part.usage.cacheReadTokens,
      cache_write_tokens: part.usage.cacheWriteTokens,
      cost_usd: part.usage.costUsd,
      estimated: at === 0 && input.estimated ? 1 : 0,
    })
    if (entered) rows.push(entered)
  }
  const [row, ...others] = rows
  if (!row) return
  await charge(tx, row, { others, replaced: await takeBack(tx, caller.id, input.replaces) })
  if (row.cost_usd === null) await warnWorkflow(tx, caller, row)
  if (purpose !== 'agent' || !model) return
  const vitals = await vitalsOf(tx, caller.id)
  if (vitals.model === model) return
  await updateVitals(tx, caller.id, { model })
  if (usage.costUsd === null) await warnBudgets(tx, caller, row)
}

async function takeBack({ db }: Tx, memberId: string, keys: string[]): Promise<UsageRow[]> {
  if (keys.length === 0) return []
  const reports = keys.map((key) => `report ${key}`)
  return db.deleteFrom('usage').where('member_id', '=', memberId).where('key', 'in', reports).returningAll().execute()
}

/** A turn counts as it starts, so that agents working side by side cannot pass a budget of turns together. */
export async function countTurn(tx: Tx, turn: TurnRow): Promise<void> {
  const row = await enter(tx, turn.member_id, turn, { key: turnId.format(turn.id), turns: 1 })
  if (row) await charge(tx, row)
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
  const [row] = await insert(tx.db, {
    member_id: memberId,
    purpose: 'agent',
    channel_id: turn?.channel_id ?? null,
    thread_id: turn?.thread_id ?? null,
    model: null,
    cost_usd: null,
    at: tx.now,
    day: dayOf(tx),
    ...NOTHING,
    ...entry,
  })
  return row
}
