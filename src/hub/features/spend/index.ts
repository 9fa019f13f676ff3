import { sql } from 'kysely'
import type { operations } from '../../../protocol/features/spend/index.ts'
import { sessionWrites } from '../../core/credentials.ts'
import type { Feature } from '../../core/feature.ts'
import { reads, writes } from '../../core/scope.ts'
import { budgetId, endYesterdaysStops, selectBudgets, toBudget } from './budgets.ts'
import { getBudget, removeBudget, setBudget } from './limits.ts'
import { queryUsage } from './query.ts'
import { holdAccount } from './quota.ts'
import { countTurn, recordUsage } from './usage.ts'

/** The budget or quota that holds an agent, in words that start with its kind. */
const heldBy = sql<string | null>`(
  select escalations.kind || ': ' || escalations.reason
  from escalations left join vitals on vitals.member_id = agents.member_id
  where escalations.resolution is null and (
    escalations.account = coalesce(vitals.account, agents.member_id)
    or escalations.kind = 'budget'
      and (escalations.member_id is null or escalations.member_id = agents.member_id)
      and (escalations.project is null or escalations.project = vitals.project)
  )
  order by escalations.id limit 1
)`

export const spend: Feature<typeof operations> = {
  operations: {
    'usage.record': sessionWrites(recordUsage),
    'usage.query': reads(queryUsage),
    'budgets.list': reads(async (scope) => (await selectBudgets(scope).execute()).map((row) => toBudget(scope, row))),
    'budgets.set': writes(setBudget),
    'budgets.remove': writes(async (tx, caller, { id }) =>
      removeBudget(tx, caller, await getBudget(tx, budgetId.parse(id))),
    ),
  },
  turnStarted: countTurn,
  quotaReached: holdAccount,
  heldBy,
  hintForHold: (note) =>
    /^(budget|quota): /.test(note) ? '`bullpen escalations` says how an owner can end that.' : undefined,
  job: endYesterdaysStops,
}
