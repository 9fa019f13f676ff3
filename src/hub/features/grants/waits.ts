import { whenDue } from '../../core/feature.ts'
import type { Call, Scope } from '../../core/scope.ts'
import { findWorkflow, runnerOf, updateWorkflow } from '../workflows/records.ts'

/** Records that a workflow waits for an offer, if its own runner says so. The runner repeats it while it waits. */
export function noteWait(call: Call, workflowId: string, offerId: string): Promise<void> {
  const unnoted = async (scope: Scope) => {
    const row = await findWorkflow(scope, workflowId)
    const isOwn = row && (await runnerOf(scope, row)).member_id === call.caller.id
    return isOwn && row.awaited_offer !== offerId ? [row] : []
  }
  return whenDue(unnoted, (tx, row) => updateWorkflow(tx, row, { awaited_offer: offerId }))(call)
}
