import { type Handlers, reads, writes } from '../scope.ts'
import { budgetId, selectBudgets, toBudget } from './budgets.ts'
import { getBudget, removeBudget, setBudget } from './limits.ts'
import { queryUsage } from './query.ts'
import { recordUsage } from './usage.ts'

export const spendHandlers = {
  'usage.record': writes((tx, caller, input) => recordUsage(tx, caller, input).then(() => ({}))),
  'usage.query': reads(queryUsage),
  'budgets.list': reads(async (scope) => (await selectBudgets(scope).execute()).map((row) => toBudget(scope, row))),
  'budgets.set': writes(setBudget),
  'budgets.remove': writes(async (tx, caller, { id }) =>
    removeBudget(tx, caller, await getBudget(tx, budgetId.parse(id))),
  ),
} satisfies Partial<Handlers>
