import { count } from '../../../lib/text.ts'
import { BullpenError } from '../../../protocol/core/errors.ts'
import { runNames } from '../../../protocol/features/runs/names.ts'
import type { RunRequest, RunSettings } from '../../../protocol/features/runs/run.ts'
import { parseBudget } from '../../../protocol/features/spend/spend.ts'
import { overBudget } from '../../../protocol/features/spend/wording.ts'
import type { Tx } from '../../core/scope.ts'
import { spendInThread } from '../spend/query.ts'
import { command, updateWorkflow } from '../workflows/records.ts'
import type { WorkflowRow } from '../workflows/tables.ts'
import { progressOf, setupOf } from './records.ts'
import { runInPlace, whyWorkerIsBusy } from './rivals.ts'

type More = Pick<RunRequest, 'maxTurns' | 'budget'>

export async function resume(tx: Tx, row: WorkflowRow, more: More): Promise<WorkflowRow> {
  const { status, turns, blockedBy } = progressOf(row)
  if (row.activity === 'ended') {
    throw new BullpenError('conflict', `The run ${row.id} is ${status}.`, 'Start another with `bullpen run`.')
  }
  const setup = setupOf(row)
  const { maxTurns = setup.settings.maxTurns, budget = setup.settings.budget } = more
  const isActive = row.activity === 'active'
  if (isActive && more.maxTurns === undefined && more.budget === undefined) return row
  if (blockedBy === 'turns' && !isActive && maxTurns <= turns) {
    const hint = `Give it more: \`bullpen resume --run ${row.id} --max-turns ${turns * 2}\`.`
    throw new BullpenError('conflict', `The run ${row.id} has had ${count(turns, 'turn')}, which is its cap.`, hint)
  }

  const spent = budget && overBudget(parseBudget(budget), await spendInThread(tx, row.thread_id))
  if (spent && !isActive) {
    const hint = `Give it more: \`bullpen resume --run ${row.id} --budget AMOUNT\`.`
    throw new BullpenError('conflict', `The run ${row.id} is over its budget: ${spent}.`, hint)
  }

  const rival = setup.settings.isolation === 'none' && (await runInPlace(tx, row, setup.checkout))
  if (rival) {
    throw new BullpenError(
      'conflict',
      `The run ${rival.id} is working in ${setup.checkout}.`,
      'Wait for it, or cancel it.',
    )
  }
  const worker = isActive ? setup.settings.worker : await freeWorker(tx, row)
  const settings = { ...setup.settings, maxTurns, budget, worker }
  const changed = await updateWorkflow(tx, row, { setup: JSON.stringify({ ...setup, settings }) })
  return command(tx, changed, 'resume', settings)
}

/** While this run rested, another may have taken the standing worker. */
async function freeWorker(tx: Tx, row: WorkflowRow): Promise<RunSettings['worker']> {
  const { project, settings } = setupOf(row)
  const names = runNames(project)
  const busy = await whyWorkerIsBusy(tx, row, settings.worker.name)
  if (!busy) return settings.worker
  if (settings.worker.name === names.standing) return { ...settings.worker, name: names.worker(row.id) }
  throw new BullpenError('conflict', busy, 'Resume the run when it is free.')
}
