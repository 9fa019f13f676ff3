import { BullpenError } from '../../../protocol/core/errors.ts'
import { BUILD, VERSION } from '../../../protocol/core/version.ts'
import { operationsOf } from '../../../protocol/operations.ts'
import { lastSeq } from '../../../store/event-log.ts'
import type { MemberRow } from '../../../store/schema.ts'
import {
  adopt,
  archive,
  assertAdoptable,
  joinDefaultChannels,
  lockOut,
  renameMember,
  revokeWaysIn,
  withNewCredential,
} from '../agents/membership.ts'
import { noteAct } from '../audit.ts'
import { assertNotSession, assertOwnCredential, revokeOwnCredential } from '../credentials.ts'
import { addMember, getActiveMember, getMember, isMachinery, selectMembers, toMember, viewMember } from '../members.ts'
import { type Caller, type Handlers, reads, writes } from '../scope.ts'

export const memberHandlers = {
  'hub.info': reads(async (scope, caller, { allowed }) => ({
    version: VERSION,
    build: BUILD,
    seq: await lastSeq(scope.db),
    me: await viewMember(scope, caller.id),
    ...(allowed && { allowed: operationsOf(caller) }),
  })),

  'members.create': writes(async (tx, caller, { name, kind, owner }) => {
    assertOwnCredential(caller)
    if (owner && kind !== 'human') throw new BullpenError('invalid_input', 'Only a human can be an owner.')
    const member = await addMember(tx, { name, kind, role: owner ? 'owner' : 'member' })
    noteAct(tx, caller, `added ${member.name} as ${member.role}`)
    await joinDefaultChannels(tx, member)
    return withNewCredential(tx, member)
  }),

  'members.list': reads(async (scope, _caller, { archived }) => {
    const rows = await selectMembers(scope).orderBy('members.created_at').orderBy('members.name').execute()
    return rows
      .filter((row) => !isMachinery(row) && (row.archived_at === null || (archived && row.role !== 'guest')))
      .map((row) => toMember(row, scope.now))
  }),

  'members.rename': writes(async (tx, caller, { name, to }) => {
    const member = administered(caller, await getMember(tx, name))
    await renameMember(tx, member, to)
    return viewMember(tx, member.id)
  }),

  'members.rotate': writes(async (tx, caller, { name }) => {
    assertOwnCredential(caller)
    const member = administered(caller, await getActiveMember(tx, name))
    await revokeWaysIn(tx, member)
    noteAct(tx, caller, `replaced ${member.name}'s credential`)
    return withNewCredential(tx, member)
  }),

  'credentials.revoke': writes(async (tx, caller) => {
    assertNotSession(caller)
    await revokeOwnCredential(tx, caller)
  }),

  'members.revoke': writes(async (tx, caller, { name }) => {
    const member = someoneElse(caller, await getMember(tx, name))
    await lockOut(tx, member)
    noteAct(tx, caller, `revoked ${member.name}'s credentials`)
    return viewMember(tx, member.id)
  }),

  'members.archive': writes(async (tx, caller, { name }) => {
    const member = someoneElse(caller, await getMember(tx, name))
    if (member.archived_at === null) await archive(tx, member)
    return viewMember(tx, member.id)
  }),

  'members.adopt': writes(async (tx, caller, { name, confirm }) => {
    assertOwnCredential(caller)
    const member = someoneElse(caller, await getMember(tx, name))
    await assertAdoptable(tx, member, confirm, 'Confirm with --yes (`confirm: true` in the API).')
    await adopt(tx, member)
    noteAct(tx, caller, `adopted ${member.name}`)
    await joinDefaultChannels(tx, member)
    return withNewCredential(tx, member)
  }),
} satisfies Partial<Handlers>

export function administered(caller: Caller, member: MemberRow): MemberRow {
  if (isMachinery(member))
    throw new BullpenError('forbidden', `${member.name} is part of Bullpen and cannot be changed.`)
  if (member.id === caller.id || caller.role === 'owner') return member
  throw new BullpenError('forbidden', `Only ${member.name} or an owner can do this.`)
}

/** An owner cannot lock themselves out, so the team always has one. */
function someoneElse(caller: Caller, member: MemberRow): MemberRow {
  if (member.id !== caller.id) return administered(caller, member)
  const hint = `To replace your credential, run \`bullpen member rotate ${member.name}\`.`
  throw new BullpenError('forbidden', 'That would lock you out.', hint)
}
