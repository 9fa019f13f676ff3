import { BullpenError } from '../../../protocol/core/errors.ts'
import type { operations } from '../../../protocol/features/grants/index.ts'
import { noteAct } from '../../core/audit.ts'
import type { Feature } from '../../core/feature.ts'
import { type Caller, reads, writes } from '../../core/scope.ts'
import { allowCovered } from '../approvals/granting.ts'
import { deleteGrant, grantId, listGrants, storeGrant } from '../approvals/stored-grants.ts'
import { offer, withdrawConsentOffers } from './offer.ts'
import { noteWait } from './waits.ts'

export const grants: Feature<typeof operations> = {
  operations: {
    'grants.list': reads((scope, _caller, { root }) => listGrants(scope, root)),

    'grants.add': writes(async (tx, caller, { root, grant }) => {
      if (!isOwnerInPerson(caller)) throw new BullpenError('forbidden', 'Only an owner in person can add a grant.')
      if (grant.kind === 'unsandboxed' && root === null)
        throw new BullpenError('invalid_input', 'Consent to work with no sandbox is given for one project at a time.')
      const stored = await storeGrant(tx, caller, root, grant)
      await allowCovered(tx, caller, [grant])
      return stored
    }),

    'grants.remove': writes(async (tx, caller, { id }) => {
      assertOwnerOrHost(caller, 'remove a grant')
      const grant = (await listGrants(tx)).find((one) => one.id === id)
      if (!grant) throw grantId.missing(id)
      if (grant.kind !== 'unsandboxed' && !isOwnerInPerson(caller))
        throw new BullpenError('forbidden', `Only an owner can remove ${id}.`)
      await deleteGrant(tx, grant)
      noteAct(tx, caller, `took back ${grant.kind} ${grant.value} in ${grant.root ?? 'every project'}`)
      return grant
    }),

    async 'grants.offer'(call, input) {
      assertOwnerOrHost(call.caller, 'offer grants')
      const approval = await offer(call, input)
      if (input.workflow && approval.state === 'open') await noteWait(call, input.workflow, approval.id)
      return approval
    },

    async 'grants.withdraw'(call, { machine }) {
      assertOwnerOrHost(call.caller, 'withdraw an offer')
      await withdrawConsentOffers(call, machine)
    },
  },
}

function isOwnerInPerson({ role, kind, viaSession }: Caller): boolean {
  return role === 'owner' && kind === 'human' && !viaSession
}

/** A workflow's driver has a session's credential. */
function assertOwnerOrHost({ role, viaSession }: Caller, deed: string): void {
  if (role === 'owner' || role === 'runner' || viaSession) return
  throw new BullpenError('forbidden', `Only an owner, a runner or a session can ${deed}.`)
}
