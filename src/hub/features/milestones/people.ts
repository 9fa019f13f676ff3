import { BullpenError } from '../../../protocol/core/errors.ts'
import type { Approval } from '../../../protocol/features/approvals/approval.ts'
import { milestoneNames } from '../../../protocol/features/milestones/names.ts'
import type { Parsed } from '../../../protocol/operations.ts'
import { ensureChannel, join } from '../../core/channels/channels.ts'
import { findMember, getMember } from '../../core/members.ts'
import type { Call, Caller, Scope, Tx } from '../../core/scope.ts'
import { closeApproval } from '../approvals/close.ts'
import { toApproval } from '../approvals/records.ts'
import { approvalByKey, request } from '../approvals/request.ts'
import { drivenBy } from '../workflows/records.ts'
import type { WorkflowRow } from '../workflows/tables.ts'
import { approvalKey, approvalsOf, setupOf } from './records.ts'

// What a milestone's driver needs of people.

export async function ownMilestone(scope: Scope, caller: Caller): Promise<WorkflowRow> {
  const row = await drivenBy(scope, caller)
  if (row.kind === 'milestone') return row
  throw new BullpenError('forbidden', "This needs the credential of a milestone's driver.")
}

/** A driver asks again for as long as it waits, so a repeat only reads. */
export async function consult(call: Call, { judgement, ...input }: Parsed<'milestones.consult'>): Promise<Approval> {
  const row = await ownMilestone(call.read(), call.caller)
  const key = approvalKey(row, input.key)
  const known = await approvalByKey(call.read(), row.member_id, key)
  if (known) return toApproval(known)
  const overseers = { permTarget: row.started_by }
  return call.write((tx) => request(tx, call.caller, { ...input, key, tool: judgement, terminal: false, overseers }))
}

export async function withdraw(tx: Tx, caller: Caller, { keep }: Parsed<'milestones.withdraw'>) {
  const row = await ownMilestone(tx, caller)
  for (const approval of await approvalsOf(tx, row)) {
    if (keep.some((key) => approvalKey(row, key) === approval.key)) continue
    await closeApproval(tx, approval, { state: 'cancelled', reason: 'what it was about has changed' })
  }
}

export async function convene(tx: Tx, caller: Caller, input: Parsed<'milestones.convene'>) {
  const row = await ownMilestone(tx, caller)
  const channel = await ensureChannel(tx, input.channel)
  const lead = await findMember(tx, milestoneNames(setupOf(row)).lead)
  for (const member of [caller, await getMember(tx, row.started_by), lead]) {
    if (member?.archived_at === null) await join(tx, channel, member)
  }
}
