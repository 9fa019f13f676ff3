import type { Budget } from '../../../protocol/features/spend/spend.ts'
import { budgetName } from '../../../protocol/features/spend/wording.ts'
import { alert } from '../../core/messages/notices.ts'
import type { Caller, Tx } from '../../core/scope.ts'
import { covering, toBudget } from './budgets.ts'
import { budgetOf } from './stopping.ts'
import type { UsageRow } from './tables.ts'

// A limit on cost that cannot count an agent must not seem to.

const isBlind = ({ costUsd, tokens }: Budget) => Boolean(costUsd && !tokens)

export async function warnBudgets(tx: Tx, agent: Caller, usage: UsageRow): Promise<void> {
  const budgets = (await covering(tx.db, usage)).map((row) => toBudget(tx, row))
  const blind = budgets.find(({ limits }) => isBlind(limits))
  if (blind) await warn(tx, agent, usage, budgetName(blind))
}

/** Once for each run or milestone. */
export async function warnWorkflow(tx: Tx, agent: Caller, usage: UsageRow): Promise<void> {
  const { workflow_id: id, key } = usage
  if (!id) return
  const workflow = await tx.db.selectFrom('workflows').select(['kind', 'state']).where('id', '=', id).executeTakeFirst()
  if (!workflow || !isBlind(budgetOf(workflow) ?? {})) return
  const unpriced = tx.db.selectFrom('usage').select('key').where('workflow_id', '=', id).where('cost_usd', 'is', null)
  const earlier = await unpriced.where('turns', '=', 0).where('key', '!=', key).limit(1).executeTakeFirst()
  if (!earlier) await warn(tx, agent, usage, `the budget of the ${workflow.kind} ${id}`)
}

async function warn(tx: Tx, { name }: Caller, { model }: UsageRow, budget: string): Promise<void> {
  const why = `its harness reports no cost, and no price is known for ${model ?? 'its model'}`
  await alert(tx, `${name} does not count towards the cost in ${budget}: ${why}. Add a limit on tokens.`)
}
