import { count } from '../../../lib/text.ts'
import { BullpenError } from '../../../protocol/core/errors.ts'
import { runNames } from '../../../protocol/features/runs/names.ts'
import type { RunRequest, RunSettings } from '../../../protocol/features/runs/run.ts'
import { parseBudget } from '../../../protocol/features/spend/spend.ts'
import { overBudget } from '../../../protocol/features/spend/wording.ts'
import { findAgent, placeAgent, updateAgent } from '../../core/hosts/agents.ts'
import { addMember, currentHolder } from '../../core/members.ts'
import type { Scope, Tx } from '../../core/scope.ts'
import { addUp, spendOfWorkflow } from '../spend/query.ts'
import { agentsOf } from '../workflows/availability.ts'
import { command, updateWorkflow } from '../workflows/records.ts'
import type { WorkflowRow } from '../workflows/tables.ts'
import { progressOf, setupOf } from './records.ts'
import { runInPlace, whyWorkerIsBusy } from './rivals.ts'

type More = Pick<RunRequest, 'maxTurns' | 'budget'>

export async function resume(tx: Tx, row: WorkflowRow, more: More): Promise<WorkflowRow> {
  const { status, turns, blockedBy } = progressOf(row)
  const setup = setupOf(row)
  const { maxTurns = setup.settings.maxTurns, budget = setup.settings.budget } = more
  const keepsLimits = more.maxTurns === undefined && more.budget === undefined
  const withSettings = (settings: RunSettings) =>
    updateWorkflow(tx, row, { setup: JSON.stringify({ ...setup, settings }) })

  if (row.activity === 'ended' && (status === 'cancelled' || keepsLimits)) {
    const hint =
      status === 'cancelled'
        ? 'Start another with `bullpen run`.'
        : 'To have its work changed, say what you want in its thread.'
    throw new BullpenError('conflict', `The run ${row.id} is ${status}.`, hint)
  }
  if (row.activity === 'ended') {
    // It stays completed, and has these limits for a change request.
    if (budget) parseBudget(budget)
    return withSettings({ ...setup.settings, maxTurns, budget })
  }
  const isActive = row.activity === 'active'
  if (isActive && keepsLimits) return row
  if (blockedBy === 'turns' && !isActive && maxTurns <= turns) {
    const hint = `Give it more: \`bullpen resume --run ${row.id} --max-turns ${turns * 2}\`.`
    throw new BullpenError('conflict', `The run ${row.id} has had ${count(turns, 'turn')}, which is its cap.`, hint)
  }

  if (budget) parseBudget(budget)
  await assertCanGoOn(tx, row, isActive ? null : budget)
  const worker = isActive ? setup.settings.worker : await freeWorker(tx, row)
  const settings = { ...setup.settings, maxTurns, budget, worker }
  return command(tx, await withSettings(settings), 'resume', settings)
}

/** It needs some of its budget left, its checkout and a worker. */
export async function assertCanGoOn(scope: Scope, row: WorkflowRow, budget: string | null): Promise<void> {
  const { project, settings, checkout } = setupOf(row)
  const spent = budget && overBudget(parseBudget(budget), addUp(await spendOfWorkflow(scope, row.id)))
  if (spent) {
    const again = row.activity === 'ended' ? ', then ask again' : ''
    const hint = `Give it more: \`bullpen resume --run ${row.id} --budget AMOUNT\`${again}.`
    throw new BullpenError('conflict', `The run ${row.id} is over its budget: ${spent}.`, hint)
  }
  const rival = settings.isolation === 'none' && (await runInPlace(scope, row, checkout))
  if (rival) {
    throw new BullpenError('conflict', `The run ${rival.id} is working in ${checkout}.`, 'Wait for it, or cancel it.')
  }
  if (row.activity === 'active' || settings.worker.name === runNames(project).standing) return
  const busy = await whyWorkerIsBusy(scope, row, settings.worker.name)
  if (busy) throw new BullpenError('conflict', busy, 'Try again when it is free.')
}

/** While this run rested, another may have taken the standing worker. A worker of its own then takes over the session. */
export async function freeWorker(tx: Tx, row: WorkflowRow): Promise<RunSettings['worker']> {
  const { project, settings } = setupOf(row)
  if (!(await whyWorkerIsBusy(tx, row, settings.worker.name))) return settings.worker
  const name = runNames(project).worker(row.id)
  await passSession(tx, row, settings.worker.name, name)
  return { ...settings.worker, name }
}

async function passSession(tx: Tx, row: WorkflowRow, from: string, to: string): Promise<void> {
  const standing = await currentHolder(tx, from)
  const engagement = (await agentsOf(tx, row)).find(({ member_id }) => member_id === standing?.id)
  const agent = engagement && (await findAgent(tx, engagement.member_id))
  if (!engagement?.session_id || !agent || (await currentHolder(tx, to))) return
  const { id } = await addMember(tx, { name: to, kind: 'agent', role: 'member' })
  await placeAgent(tx, id, {
    ...{ host_id: row.host_id, spec: engagement.spec, session_id: null, permission_mode: null },
    ...{ may_spawn: 0, spawner_id: null, checkout: agent.checkout },
  })
  await updateAgent(tx, id, { state: 'stopped' })
  await tx.db
    .insertInto('workflow_agents')
    .values({ ...engagement, member_id: id, borrowed: 0 })
    .execute()
}
