import { nameKey } from '../../../protocol/core/names.ts'
import { currentHolder } from '../../core/members.ts'
import type { Scope } from '../../core/scope.ts'
import { whyUnavailable } from '../workflows/availability.ts'
import type { WorkflowRow } from '../workflows/tables.ts'
import { selectRuns, setupOf } from './records.ts'

// Runs that are active at the same time must share neither a worker nor a working tree.

type Placed = Pick<WorkflowRow, 'id' | 'host_id'>

export async function whyWorkerIsBusy(scope: Scope, run: Placed, name: string): Promise<string | undefined> {
  const others = await selectRuns(scope).where('activity', '=', 'active').where('id', '!=', run.id).execute()
  const rival = others.find((other) => nameKey(setupOf(other).settings.worker.name) === nameKey(name))
  if (rival) return `${name} is the worker of the run ${rival.id}.`
  const member = await currentHolder(scope, name)
  return member && whyUnavailable(scope, run, member)
}

/** Another run that is working in this checkout itself. */
export async function runInPlace(scope: Scope, run: Placed, checkout: string): Promise<WorkflowRow | undefined> {
  const here = await selectRuns(scope).where('host_id', '=', run.host_id).where('activity', '=', 'active').execute()
  return here.find((other) => {
    const setup = setupOf(other)
    return other.id !== run.id && setup.checkout === checkout && setup.settings.isolation === 'none'
  })
}
