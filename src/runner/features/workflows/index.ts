import type { WorkflowCall } from '../../../protocol/features/workflows/workflow.ts'
import type { RunnerFeature } from '../../core/feature.ts'
import type { HubCall } from '../../core/hub-call.ts'

/** Drives the workflows that belong to a runner. */
export interface Workflows {
  /** Takes up whatever lacks a driver. `hub` calls as the runner. */
  look(hub: HubCall, hostId: string): Promise<void>
  answer(call: WorkflowCall): Promise<unknown>
  stop(): Promise<void>
}

/** Workflows are built on the runner, so whoever starts one adds this to its list of features. */
export function workflows(drivers: Workflows): RunnerFeature {
  return {
    calls: { workflow: (call) => drivers.answer(call) },
    job: {
      events: ['workflow.signalled', 'watch.added'],
      run: (hub, hostId) => drivers.look(hub, hostId),
      stop: () => drivers.stop(),
    },
  }
}
