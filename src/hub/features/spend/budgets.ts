import type { Limits, StoredBudget } from '../../../protocol/features/spend/limits.ts'
import { budgetName, tightest } from '../../../protocol/features/spend/wording.ts'
import { prepared } from '../../../store/prepared.ts'
import { TEAM } from '../../core/audience.ts'
import { whenDue } from '../../core/feature.ts'
import { numbered } from '../../core/ids.ts'
import { alert } from '../../core/messages/notices.ts'
import type { Scope, Tx } from '../../core/scope.ts'
import { closeEscalation, openEscalation, openEscalations } from '../escalations/records.ts'
import { dayOf } from './days.ts'
import type { BudgetRow, UsageRow } from './tables.ts'

export const budgetId = numbered('b', 'budget')

export type JoinedBudget = BudgetRow & { agent: string | null }

export function selectBudgets({ db }: Pick<Scope, 'db'>) {
  return db
    .selectFrom('budgets')
    .leftJoin('members', 'members.id', 'budgets.member_id')
    .selectAll('budgets')
    .select('members.name as agent')
    .orderBy('budgets.id')
}

/** A daily budget begins each day afresh. */
export function asOfToday(scope: Scope, row: JoinedBudget): JoinedBudget {
  const day = dayOf(scope)
  return row.period === 'day' && row.day !== day ? { ...row, day, tokens: 0, cost_usd: 0, turns: 0, state: 'ok' } : row
}

export function toBudget(scope: Scope, row: JoinedBudget): StoredBudget {
  const { id, agent, project, period, tokens, cost_usd, turns } = asOfToday(scope, row)
  const limits = JSON.parse(row.limits) as Limits
  const spent = { tokens, costUsd: cost_usd, turns }
  const { share } = tightest(limits, spent)
  const state = share >= 1 ? 'exhausted' : share >= scope.settings.budgetWarnPercent / 100 ? 'warned' : 'ok'
  return { id: budgetId.format(id), agent, project, period, limits, spent, share, state }
}

export const covering = prepared((db, usage: Pick<UsageRow, 'member_id' | 'project'>) =>
  selectBudgets({ db })
    .where((eb) => eb('member_id', 'is', null).or('member_id', '=', usage.member_id))
    .where((eb) => eb('project', 'is', null).or('project', '=', usage.project)),
)

const tokensOf = (row: UsageRow) =>
  row.input_tokens + row.output_tokens + row.cache_read_tokens + row.cache_write_tokens

/** Counts usage against every budget that covers it. Each keeps its own sums, so this never reads the history. */
export async function charge(
  tx: Tx,
  usage: UsageRow,
  { others = [], replaced = [] }: { others?: UsageRow[]; replaced?: UsageRow[] } = {},
): Promise<void> {
  for (const budget of (await covering(tx.db, usage)).map((row) => asOfToday(tx, row))) {
    const counted = replaced.filter(({ day }) => budget.period === 'total' || day === budget.day)
    const sum = (rows: UsageRow[], of: (row: UsageRow) => number) => rows.reduce((total, row) => total + of(row), 0)
    const more = (of: (row: UsageRow) => number) => sum([usage, ...others], of) - sum(counted, of)
    await assess(tx, {
      ...budget,
      tokens: Math.max(0, budget.tokens + more(tokensOf)),
      cost_usd: Math.max(0, budget.cost_usd + more((row) => row.cost_usd ?? 0)),
      turns: Math.max(0, budget.turns + usage.turns),
    })
  }
}

/** Stores a budget's sums and limits, and warns, holds or releases if that changes its state. */
export async function assess(tx: Tx, row: JoinedBudget, release = 'there is room in it again'): Promise<StoredBudget> {
  const budget = toBudget(tx, row)
  const { agent: _, id, ...columns } = row
  await tx.db
    .updateTable('budgets')
    .set({ ...columns, state: budget.state })
    .where('id', '=', id)
    .execute()
  const { words } = tightest(budget.limits, budget.spent)
  const stop = await stopOf(tx, id)

  if (budget.state === 'exhausted' && !stop) {
    const reason = `${budgetName(budget)} is used up (${words})`
    const { member_id, project } = row
    const opened = await openEscalation(tx, { kind: 'budget', member_id, project, budget_id: id, reason })
    const until = budget.period === 'day' ? 'until tomorrow, or' : 'until'
    await alert(tx, `Messages are held: ${reason}. They wait ${until} \`bullpen resolve ${opened.id} raise\`.`)
  } else if (budget.state !== 'exhausted' && stop) {
    await closeEscalation(tx, stop, release)
  } else if (budget.state === 'warned' && row.state === 'ok') {
    const text = `${Math.floor(budget.share * 100)}% of ${budgetName(budget)} is used (${words}). At 100% messages are held.`
    tx.emit({ type: 'budget.warned', budget, text }, TEAM)
    await alert(tx, text)
  }
  return budget
}

export function stopOf(scope: Scope, id: number) {
  return openEscalations(scope).where('budget_id', '=', id).executeTakeFirst()
}

const dailyStops = prepared((db) =>
  openEscalations({ db })
    .innerJoin('budgets', 'budgets.id', 'escalations.budget_id')
    .select('day')
    .where('period', '=', 'day'),
)

export const endYesterdaysStops = whenDue(
  async (scope) => (await dailyStops(scope.db, {})).filter(({ day }) => day !== dayOf(scope)),
  (tx, stop) => closeEscalation(tx, stop, 'a new day has begun'),
)
