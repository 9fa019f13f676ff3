import type { Budget } from '../../../protocol/features/spend/spend.ts'
import { parseBudget } from '../../../protocol/features/spend/spend.ts'
import { overBudget, STOPPED_AT_BUDGET } from '../../../protocol/features/spend/wording.ts'
import { tellWhereAwaited } from '../../core/deliveries/unanswered.ts'
import { findPlaced, isAttended } from '../../core/hosts/agents.ts'
import { turnId } from '../../core/ids.ts'
import type { Caller, Scope, Tx } from '../../core/scope.ts'
import { haltOf, haltTurn } from '../../core/turns/halt.ts'
import { runningTurn } from '../../core/turns/records.ts'
import { covering, toBudget } from './budgets.ts'
import { stopHolding } from './holds.ts'
import { addUp, spendOfWorkflow } from './query.ts'
import { vitalsOf } from './vitals.ts'

/** A turn is counted as it starts, so a limit on turns lets the last one finish. */
const withoutTurns = ({ costUsd, tokens }: Budget): Budget => ({ costUsd, tokens })

/** What a run or a milestone was given. */
export function budgetOf({ state }: { state: string | null }): Budget | undefined {
  const text = (JSON.parse(state ?? '{}') as { settings?: { budget?: string | null } }).settings?.budget
  return text ? parseBudget(text) : undefined
}

/** Whose limit the agent's running turn has reached, if any. */
export async function limitReached(scope: Scope, memberId: string): Promise<'workflow' | 'agent' | undefined> {
  const { db } = scope
  const turn = await runningTurn(scope, memberId)
  if (!turn) return undefined
  const workflow = await db
    .selectFrom('usage')
    .innerJoin('workflows', 'workflows.id', 'usage.workflow_id')
    .select(['workflows.id', 'workflows.state'])
    .where('usage.member_id', '=', memberId)
    .where('usage.key', '=', turnId.format(turn.id))
    .where('workflows.activity', '=', 'active')
    .executeTakeFirst()
  const budget = workflow && budgetOf(workflow)
  if (workflow && budget && overBudget(withoutTurns(budget), addUp(await spendOfWorkflow(scope, workflow.id))))
    return 'workflow'

  const stop = await stopHolding(scope, memberId)
  if (!stop) return undefined
  if (stop.kind === 'plan' || stop.kind === 'share') return 'agent'
  const budgets = (await covering(db, await vitalsOf(scope, memberId))).map((row) => toBudget(scope, row))
  return budgets.some(({ limits, spent }) => overBudget(withoutTurns(limits), spent)) ? 'agent' : undefined
}

/** The turn's messages wait with the others. A workflow's are taken back, since it asks again when it is resumed. */
export async function stopAtLimit(tx: Tx, caller: Caller): Promise<void> {
  const [turn, whose] = [await runningTurn(tx, caller.id), await limitReached(tx, caller.id)]
  if (!turn || !whose || isAttended((await findPlaced(tx, caller.id))?.terminal)) return
  if (whose === 'workflow') return haltTurn(tx, turn, STOPPED_AT_BUDGET)
  const stop = (await haltOf(tx, turn)) ? undefined : await stopHolding(tx, caller.id)
  await haltTurn(tx, turn)
  if (stop) await tellWhereAwaited(tx, caller, `${caller.name} has to wait: ${stop.reason}. Its work so far is kept.`)
}
