import type { operations } from '../../../protocol/features/workflows/index.ts'
import type { Feature } from '../../core/feature.ts'
import { reads, writes } from '../../core/scope.ts'
import { dismiss, spawnFor } from './agents.ts'
import { formerPlaces } from './availability.ts'
import { activeOn, checkpoint, signalsFor, take } from './checkpoints.ts'
import { eraseFromWorkflows } from './erase.ts'
import { drivenBy } from './records.ts'
import { ask, stepState } from './steps.ts'
import { asStepAnswer, heardByWorkflows, stepHolder, withBriefs } from './talk.ts'

export const workflows: Feature<typeof operations> = {
  operations: {
    'workflows.list': reads((scope, caller, { hostId }) =>
      activeOn(scope, caller, hostId).select(['workflows.id', 'kind']).execute(),
    ),
    'workflows.take': writes(take),
    'workflows.signals': reads(async (scope, caller) => signalsFor(scope, await drivenBy(scope, caller))),
    'workflows.checkpoint': writes(checkpoint),
    'workflows.spawn': spawnFor,
    'workflows.dismiss': dismiss,
    'workflows.ask': writes(ask),
    'workflows.step': stepState,
  },
  beforePost: asStepAnswer,
  suggestRecipient: stepHolder,
  adjustWakes: heardByWorkflows,
  brief: withBriefs,
  formerPlaces,
  erase: eraseFromWorkflows,
}
