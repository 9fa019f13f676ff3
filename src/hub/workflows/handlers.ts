import { type Handlers, reads, writes } from '../scope.ts'
import { activeOn, checkpoint, signalsFor, take } from './checkpoints.ts'
import { dismiss, hire } from './hires.ts'
import { drivenBy } from './records.ts'
import { ask, stepState } from './steps.ts'

export const workflowHandlers = {
  'workflows.list': reads((scope, caller, { hostId }) =>
    activeOn(scope, caller, hostId).select(['workflows.id', 'kind']).execute(),
  ),
  'workflows.take': writes(take),
  'workflows.signals': reads(async (scope, caller) => signalsFor(scope, await drivenBy(scope, caller))),
  'workflows.checkpoint': writes(checkpoint),
  'workflows.hire': hire,
  'workflows.dismiss': dismiss,
  'workflows.ask': writes(ask),
  'workflows.step': stepState,
} satisfies Partial<Handlers>
