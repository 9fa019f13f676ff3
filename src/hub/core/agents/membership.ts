import { BullpenError } from '../../../protocol/core/errors.ts'
import { ALERTS_CHANNEL, nameKey, TEAM_CHANNEL } from '../../../protocol/core/names.ts'
import type { MemberRow } from '../../../store/schema.ts'
import { TEAM } from '../audience.ts'
import { channelsOf, ensureChannel, join, leave } from '../channels/channels.ts'
import { mintCredential, revokeCredentials } from '../credentials.ts'
import { abandonInbox } from '../deliveries/unanswered.ts'
import { hooks } from '../feature.ts'
import { assertFreeForGuest, assertNameFree, pointName, viewMember } from '../members.ts'
import type { Tx } from '../scope.ts'
import { standDown } from './roster.ts'

export async function joinDefaultChannels(tx: Tx, member: MemberRow): Promise<void> {
  await join(tx, await ensureChannel(tx, TEAM_CHANNEL), member)
  if (member.role === 'owner') await join(tx, await ensureChannel(tx, ALERTS_CHANNEL), member)
}

export async function withNewCredential(tx: Tx, member: MemberRow) {
  return { ...(await viewMember(tx, member.id)), token: await mintCredential(tx, member.id, 'member') }
}

/** A member's former name still reaches it, but a guest's does not. */
export async function renameMember(tx: Tx, member: MemberRow, name: string): Promise<void> {
  if (member.role === 'guest') await assertFreeForGuest(tx, name, member)
  if (nameKey(name) !== nameKey(member.name)) await assertNameFree(tx, name)
  await tx.db.updateTable('members').set({ name }).where('id', '=', member.id).execute()
  if (member.role === 'guest') await tx.db.deleteFrom('names').where('member_id', '=', member.id).execute()
  await pointName(tx, name, member.id)
  const channels = (await channelsOf(tx, member.id)).map((channel) => channel.name)
  tx.emit({ type: 'member.renamed', memberId: member.id, member: name, formerName: member.name, channels }, TEAM)
}

/** Ends every way in that the holder of a member's credential could have made. */
export async function revokeWaysIn(tx: Tx, member: MemberRow): Promise<void> {
  await revokeCredentials(tx, member, 'member')
  await revokeCredentials(tx, member, 'password')
  await tx.db
    .deleteFrom('invites')
    .where((eb) => eb.or({ member_id: member.id, invited_by: member.id }))
    .execute()
}

/** Ends every way in which someone can act as this member. */
export async function lockOut(tx: Tx, member: MemberRow): Promise<void> {
  await revokeWaysIn(tx, member)
  await standDown(tx, member)
  for (const hook of hooks(tx, 'lockedOut')) await hook(tx, member)
}

export async function archive(tx: Tx, member: MemberRow): Promise<void> {
  await lockOut(tx, member)
  await abandonInbox(tx, member)
  for (const hook of hooks(tx, 'memberArchived')) await hook(tx, member)
  for (const channel of await channelsOf(tx, member.id)) await leave(tx, channel, member)
  await tx.db.updateTable('members').set({ archived_at: tx.now }).where('id', '=', member.id).execute()
  tx.emit({ type: 'member.archived', memberId: member.id, member: member.name }, TEAM)
}

/** Refuses an adoption that is not possible, or not confirmed. `how` says how to confirm. */
export async function assertAdoptable(tx: Tx, member: MemberRow, confirmed: boolean, how: string): Promise<void> {
  const { presence } = await viewMember(tx, member.id)
  if (presence === 'live') {
    throw new BullpenError(
      'conflict',
      `${member.name} has a live host.`,
      `Stop it first: \`bullpen stop ${member.name}\`.`,
    )
  }
  if (confirmed) return
  const effect = 'Adopting it takes over its name and inbox, and revokes its credential.'
  throw new BullpenError('confirmation_required', `${member.name} already exists and is ${presence}. ${effect}`, how)
}

export async function adopt(tx: Tx, member: MemberRow): Promise<void> {
  await lockOut(tx, member)
  await tx.db.updateTable('members').set({ archived_at: null }).where('id', '=', member.id).execute()
  tx.emit({ type: 'member.adopted', memberId: member.id, member: member.name }, TEAM)
}
