import type { PlanUse, PlanWindow } from '../../../protocol/core/usage.ts'
import { type Limits, SHARES } from '../../../protocol/features/spend/limits.ts'
import { budgetName } from '../../../protocol/features/spend/wording.ts'
import { alert } from '../../core/messages/notices.ts'
import type { Caller, Scope, Tx } from '../../core/scope.ts'
import { closeEscalation, openEscalation, selectEscalations } from '../escalations/records.ts'
import type { EscalationRow } from '../escalations/tables.ts'
import { covering, toBudget } from './budgets.ts'
import { isReset, shortTime } from './quota.ts'
import type { BudgetRow, VitalsRow } from './tables.ts'
import { accountOf, updateVitals, vitalsOf } from './vitals.ts'

/** Two reports of one window can differ by this much in when it resets. */
const SAME_RESET_MS = 300_000
const UNKNOWN_RESET_MS = 3_600_000

type Stop = Pick<EscalationRow, 'kind' | 'reason' | 'member_id' | 'project'>

/** Keeps what a harness says of its subscription, and holds the work that would spend more than an owner has allowed. */
export async function recordPlan(tx: Tx, caller: Caller, plan: PlanUse): Promise<void> {
  const vitals = await vitalsOf(tx, caller.id)
  const earlier = planIn(tx, vitals.plan)?.windows.filter(({ name }) => !plan.windows.some((one) => one.name === name))
  const stored = JSON.stringify({ ...plan, windows: [...plan.windows, ...(earlier ?? [])].slice(0, 20) })
  await updateVitals(tx, caller.id, { plan: stored })
  await tx.db.updateTable('vitals').set({ plan: stored }).where('account', '=', accountOf(vitals)).execute()

  if (plan.onCredits) {
    const full = plan.windows.filter(({ usedPercent }) => usedPercent >= 100)
    const reason = 'it is used up, and more work would be paid for with credits'
    await hold(tx, vitals, { kind: 'plan', member_id: caller.id, project: null, reason }, full)
  }
  for (const row of await covering(tx.db, vitals)) {
    const limits = JSON.parse(row.limits) as Limits
    for (const window of plan.windows) {
      const share = SHARES[window.name]
      if (!share || window.usedPercent < (limits[share] ?? Infinity)) continue
      const used = `${Math.floor(window.usedPercent)}% of the ${window.name} limit is used`
      const reason = `${used}, and ${budgetName(toBudget(tx, row))} stops at ${limits[share]}%`
      await hold(tx, vitals, { kind: 'share', member_id: row.member_id, project: row.project, reason }, [window])
    }
  }
}

/** An owner who ends the stop has allowed the rest of that window, so one that is over counts here too. */
async function hold(tx: Tx, vitals: VitalsRow, stop: Stop, windows: PlanWindow[]): Promise<void> {
  const account = accountOf(vitals)
  const resetsAtMs = Math.max(0, ...windows.map((window) => window.resetsAtMs ?? 0))
  const isKnown = isReset(tx, resetsAtMs)
  const until = Math.ceil(isKnown ? resetsAtMs : tx.now + UNKNOWN_RESET_MS)
  const earlier = await selectEscalations(tx)
    .where('account', '=', account)
    .where('escalations.kind', '=', stop.kind)
    .where('until', '>', Math.max(tx.now, isKnown ? until - SAME_RESET_MS : 0))
    .execute()
  const isSame = (one: Stop) =>
    stop.kind === 'plan' || (one.member_id === stop.member_id && one.project === stop.project)
  // To have allowed the rest of the week is not to have allowed each five hours of it.
  const isOfThisWindow = (one: EscalationRow) =>
    one.resolution === null || !isKnown || Number(one.until) < until + SAME_RESET_MS
  if (earlier.some((one) => isSame(one) && isOfThisWindow(one))) return
  const { id } = await openEscalation(tx, { ...stop, account, until })
  const cure = `They wait until ${shortTime(until)}, or until an owner allows more: \`bullpen resolve ${id} resume\`.`
  await alert(tx, `Agents are held by a ${stop.kind}: ${stop.reason}. ${cure}`)
}

/** A budget has changed, so the next report decides afresh. */
export async function endShareStops(tx: Tx, budget: BudgetRow, resolution: string): Promise<void> {
  const all = await selectEscalations(tx).where('escalations.kind', '=', 'share').where('until', '>', tx.now).execute()
  for (const stop of all.filter(
    ({ member_id, project }) => member_id === budget.member_id && project === budget.project,
  )) {
    await tx.db.updateTable('escalations').set({ until: tx.now }).where('id', '=', stop.id).execute()
    if (stop.resolution === null) await closeEscalation(tx, stop, resolution)
  }
}

/** Without the windows that have been reset since. */
export function planIn({ now }: Scope, stored: string | null): PlanUse | null {
  const plan = JSON.parse(stored ?? 'null') as PlanUse | null
  const windows = plan?.windows.filter(({ resetsAtMs }) => (resetsAtMs ?? Infinity) > now) ?? []
  return plan && windows.length > 0
    ? { windows, onCredits: plan.onCredits && windows.length === plan.windows.length }
    : null
}
