import { BullpenError } from '../../../protocol/core/errors.ts'
import { type Grant, isSameGrant } from '../../../protocol/core/grant.ts'
import { areHosts, hasUnsandboxed } from '../../../protocol/features/grants/kinds.ts'
import type { MemberRow } from '../../../store/schema.ts'
import type { Tx } from '../../core/scope.ts'
import { closeApproval } from './close.ts'
import { grantsOf, openApprovals } from './records.ts'
import { areStored, storeGrant } from './stored-grants.ts'
import type { ApprovalRow } from './tables.ts'

const ONCE = 'Allow it this once instead.'

/** Stores the grants that a request carries. It changes nothing if it throws. */
export async function storeGrantsOf(tx: Tx, member: MemberRow, row: ApprovalRow, everywhere: boolean): Promise<void> {
  const grants = grantsOf(row)
  if (member.kind !== 'human') throw new BullpenError('forbidden', 'Only a person can store a grant.', ONCE)
  if (everywhere && !areHosts(grants)) {
    const cause = `Only hosts can be allowed everywhere, and ${row.id} asks for something else.`
    throw new BullpenError('invalid_input', cause, 'Leave out "everywhere".')
  }
  if (everywhere && member.role !== 'owner')
    throw new BullpenError('forbidden', 'Only an owner can allow a host for every project.', 'Leave out "everywhere".')
  if (hasUnsandboxed(grants) && member.role !== 'owner')
    throw new BullpenError('forbidden', 'Only an owner can consent to work with no sandbox.', ONCE)
  for (const grant of grants) await storeGrant(tx, member, everywhere ? null : row.root, grant)
}

/** Nobody is asked for what has just been granted. A request that was made in spite of an older grant stays open. */
export async function allowCovered(tx: Tx, member: MemberRow, given: readonly Grant[]): Promise<void> {
  for (const row of await openApprovals(tx).where('grants', 'is not', null).execute()) {
    const wanted = grantsOf(row)
    const isAffected = wanted.some((one) => given.some((grant) => isSameGrant(one, grant)))
    if (!isAffected || row.root === null || !(await areStored(tx, row.root, wanted))) continue
    await closeApproval(tx, row, { state: 'allowed', decided_by: member.id, reason: 'a grant now covers it' })
  }
}
