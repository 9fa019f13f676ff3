import { count } from '../../../lib/text.ts'
import { whenDue } from '../../core/feature.ts'
import { getMember } from '../../core/members.ts'
import type { Scope, Tx } from '../../core/scope.ts'
import { closeApproval } from './close.ts'
import { firstOwner, whyUnavailable } from './overseers.ts'
import { isForPerson, type JoinedApproval, openApprovals } from './records.ts'
import { bringTo, escalate } from './request.ts'

/** Passes on the requests that are stuck, and applies the timeout. */
export const followUpOnRequests = whenDue(chores, (tx, chore) => chore(tx))

async function chores(scope: Scope): Promise<((tx: Tx) => Promise<unknown>)[]> {
  const found = []
  for (const approval of await openApprovals(scope).execute()) {
    const obstacle = approval.escalated ? undefined : await whyUnavailable(scope, approval)
    if (obstacle) found.push((tx: Tx) => escalate(tx, approval, obstacle))
    else if (approval.due_at <= scope.now) found.push((tx: Tx) => timeOut(tx, approval))
  }
  return found
}

/** No setting makes a timeout allow. */
async function timeOut(tx: Tx, approval: JoinedApproval): Promise<unknown> {
  const waitedMs = tx.now - approval.created_at
  const waited =
    waitedMs < 120_000 ? `${Math.round(waitedMs / 1000)} s` : count(Math.round(waitedMs / 60_000), 'minute')
  const { onApprovalTimeout } = tx.settings
  // No turn is kept waiting by a milestone's request or an offer, and a refusal would be taken for the person's.
  if (onApprovalTimeout === 'deny' && !isForPerson(approval))
    return closeApproval(tx, approval, { state: 'denied', reason: `nobody answered in ${waited}` })
  if (onApprovalTimeout === 'terminal' && approval.terminal) {
    return closeApproval(tx, approval, {
      state: 'cancelled',
      reason: `nobody answered in ${waited}, so it is left to the terminal`,
    })
  }

  // Each reminder comes after twice the wait so far: a night brings a handful, not a hundred.
  await tx.db
    .updateTable('approvals')
    .set({ due_at: tx.now + waitedMs })
    .where('id', '=', approval.id)
    .execute()
  const overseer = await getMember(tx, approval.overseer_id)
  const person = overseer.kind === 'human' && !approval.escalated ? overseer : await firstOwner(tx)
  return bringTo(tx, person, approval, { preface: `Still waiting, after ${waited}.\n` })
}
