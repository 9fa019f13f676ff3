import { z } from 'zod'
import { Id, Limit } from '../../core/fields.ts'
import { HOSTS, internal, OWNERS, operation, quick, TEAM } from '../../core/operation.ts'
import { Run, RunRequest } from './run.ts'

const id = Id.describe("A run's id, or the start of one")

export const operations = {
  'runs.start': operation(
    'Start a run, and return once it is recorded. A runner drives it from there',
    OWNERS,
    { ...RunRequest.shape, on: Id.optional().describe('The name of the runner to place it on') },
    Run,
  ),
  'runs.list': quick(
    'List runs, newest first',
    TEAM,
    { before: id.optional(), limit: Limit.default(50) },
    z.array(Run),
  ),
  'runs.hosted': internal.quick(
    'List the runs that the calling runner has had, so that it can let their refs expire',
    HOSTS,
    {},
    z.array(Run.pick({ id: true, checkout: true }).extend({ isFinished: z.boolean() })),
  ),
  'runs.get': quick('Fetch one run', TEAM, { id }, Run),
  'runs.resume': operation(
    'Go on with a blocked or interrupted run. One that is active carries on as it is',
    OWNERS,
    { id, ...RunRequest.pick({ maxTurns: true, budget: true }).shape },
    Run,
  ),
  'runs.interrupt': operation('Stop a run so that it can be resumed', OWNERS, { id }, Run),
  'runs.cancel': operation("End a run for good. A worktree's work is saved to a ref first", OWNERS, { id }, Run),
}
