import type { Call, Scope } from '../../core/scope.ts'
import { findApproval } from '../approvals/records.ts'
import { updateWorkflow } from '../workflows/records.ts'
import type { WorkflowRow } from '../workflows/tables.ts'

/** Records that a workflow waits for an offer, if its own runner says so. The runner repeats it while it waits. */
export async function noteWait({ read, write, caller }: Call, workflowId: string, offerId: string): Promise<void> {
  const unnoted = async ({ db }: Scope) => {
    const row = await db
      .selectFrom('workflows')
      .innerJoin('hosts', 'hosts.id', 'workflows.host_id')
      .selectAll('workflows')
      .where('workflows.id', '=', workflowId)
      .where('hosts.member_id', '=', caller.id)
      .executeTakeFirst()
    return row?.awaited_offer === offerId ? undefined : row
  }
  if (!(await unnoted(read()))) return
  await write(async (tx) => {
    const row = await unnoted(tx)
    if (row) await updateWorkflow(tx, row, { awaited_offer: offerId })
  })
}

/** The id of the offer that keeps one of its commands waiting. */
export async function awaitedOffer(scope: Scope, { awaited_offer }: WorkflowRow): Promise<string | undefined> {
  const offer = awaited_offer === null ? undefined : await findApproval(scope, awaited_offer)
  return offer?.state === 'open' ? offer.id : undefined
}
