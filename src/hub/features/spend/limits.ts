import { BullpenError } from '../../../protocol/core/errors.ts'
import { suggest } from '../../../protocol/core/names.ts'
import type { Limits, StoredBudget } from '../../../protocol/features/spend/limits.ts'
import type { Budget } from '../../../protocol/features/spend/spend.ts'
import { budgetName, describeBudget } from '../../../protocol/features/spend/wording.ts'
import type { Parsed } from '../../../protocol/operations.ts'
import type { MemberRow } from '../../../store/schema.ts'
import { TEAM } from '../../core/audience.ts'
import { noteAct } from '../../core/audit.ts'
import { getActiveMember } from '../../core/members.ts'
import type { Scope, Tx } from '../../core/scope.ts'
import { closeEscalation } from '../escalations/records.ts'
import { asOfToday, assess, budgetId, type JoinedBudget, selectBudgets, stopOf, toBudget } from './budgets.ts'
import { dayOf } from './days.ts'
import { endShareStops } from './plans.ts'
import { addUp, queryUsage } from './query.ts'

export async function getBudget(scope: Scope, id: number): Promise<JoinedBudget> {
  const row = await selectBudgets(scope).where('budgets.id', '=', id).executeTakeFirst()
  if (!row) throw budgetId.missing(budgetId.format(id))
  return asOfToday(scope, row)
}

export async function setBudget(tx: Tx, owner: MemberRow, input: Parsed<'budgets.set'>): Promise<StoredBudget> {
  const { period, limits } = input
  if (input.agent && input.project)
    throw new BullpenError('invalid_input', 'A budget is for an agent or a project, not both.')
  const agent = input.agent ? await getActiveMember(tx, input.agent) : undefined
  if (agent && agent.kind !== 'agent') throw new BullpenError('invalid_input', `${agent.name} is not an agent.`)
  const project = input.project ? await knownProject(tx, input.project) : undefined

  const whose = { member_id: agent?.id ?? null, project: project ?? null, period }
  const isSame = (row: JoinedBudget) =>
    row.member_id === whose.member_id && row.project === whose.project && row.period === period
  let id = (await selectBudgets(tx).execute()).find(isSame)?.id
  if (id === undefined) {
    id = tx.nextSeq()
    const day = dayOf(tx)
    const today = { agents: agent && [agent.id], project, since: day, by: [] }
    const { tokens, costUsd, turns } = period === 'day' ? (await queryUsage(tx, owner, today)).total : addUp([])
    await tx.db
      .insertInto('budgets')
      .values({ id, ...whose, limits: JSON.stringify(limits), day, tokens, cost_usd: costUsd ?? 0, turns, state: 'ok' })
      .execute()
  }
  return changeLimits(tx, owner, await getBudget(tx, id), limits)
}

/** Makes room above what has been spent, which a long turn can have taken well past the limit. */
export async function raiseBudget(tx: Tx, owner: MemberRow, row: JoinedBudget): Promise<StoredBudget> {
  const { limits, spent } = toBudget(tx, row)
  const raised = (measure: keyof Budget, stepsPerUnit: number) => {
    const limit = limits[measure]
    if (limit === undefined || spent[measure] < limit * 0.999_999) return limit
    return Math.ceil((spent[measure] + (limit * tx.settings.budgetRaisePercent) / 100) * stepsPerUnit) / stepsPerUnit
  }
  return changeLimits(tx, owner, row, {
    ...limits,
    tokens: raised('tokens', 1),
    costUsd: raised('costUsd', 100),
    turns: raised('turns', 1),
  })
}

export async function removeBudget(tx: Tx, owner: MemberRow, row: JoinedBudget): Promise<StoredBudget> {
  await tx.db.deleteFrom('budgets').where('id', '=', row.id).execute()
  await endShareStops(tx, row, `${owner.name} removed the budget`)
  noteAct(tx, owner, `removed ${budgetName(row)}`)
  const stop = await stopOf(tx, row.id)
  if (stop) await closeEscalation(tx, stop, `${owner.name} removed the budget`)
  tx.emit({ type: 'budget.changed', budgetId: budgetId.format(row.id) }, TEAM)
  return toBudget(tx, row)
}

async function changeLimits(tx: Tx, owner: MemberRow, row: JoinedBudget, limits: Limits): Promise<StoredBudget> {
  await endShareStops(tx, row, `${owner.name} changed the budget`)
  noteAct(tx, owner, `set ${budgetName(row)} to ${describeBudget(limits)}`)
  tx.emit({ type: 'budget.changed', budgetId: budgetId.format(row.id) }, TEAM)
  return assess(
    tx,
    { ...row, limits: JSON.stringify(limits) },
    `${owner.name} raised the budget to ${describeBudget(limits)}`,
  )
}

/** A budget on a mistyped name would cap nothing, and nobody would notice. */
async function knownProject({ db }: Scope, name: string): Promise<string> {
  const rows = await db
    .selectFrom('projects')
    .select('name')
    .union(
      db.selectFrom('vitals').select('project as name').where('project', 'is not', null).$castTo<{ name: string }>(),
    )
    .execute()
  const names = rows.map((row) => row.name)
  const wanted = name.replace(/^#/, '').toLowerCase()
  if (names.includes(wanted)) return wanted
  const hint = suggest(name, names) ?? 'A project is known once an agent has been spawned in it.'
  throw new BullpenError('not_found', `No project named "${name}".`, hint)
}
