import type { operations } from '../../../protocol/features/spend/index.ts'
import { sessionWrites } from '../../core/credentials.ts'
import type { Feature } from '../../core/feature.ts'
import { reads, writes } from '../../core/scope.ts'
import { budgetId, endYesterdaysStops, selectBudgets, toBudget } from './budgets.ts'
import { heldBy } from './holds.ts'
import { getBudget, removeBudget, setBudget } from './limits.ts'
import { recordPlan } from './plans.ts'
import { queryUsage } from './query.ts'
import { holdAccount } from './quota.ts'
import { retryHolds } from './retries.ts'
import { limitReached, stopAtLimit } from './stopping.ts'
import { countTurn, recordUsage } from './usage.ts'

export const spend: Feature<typeof operations> = {
  operations: {
    'usage.record': sessionWrites(async (tx, caller, input) => {
      await recordUsage(tx, caller, input)
      return { isAtLimit: (await limitReached(tx, caller.id)) !== undefined }
    }),
    'usage.plan': sessionWrites(async (tx, caller, { plan }) => {
      await recordPlan(tx, caller, plan)
      return { isAtLimit: (await limitReached(tx, caller.id)) !== undefined }
    }),
    'usage.stop': sessionWrites(stopAtLimit),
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
    /^(budget|quota|sign-in|plan|share): /.test(note)
      ? '`bullpen escalations` says how an owner can end that.'
      : undefined,
  async job(access) {
    for (const job of [endYesterdaysStops, retryHolds]) await job(access)
  },
}
