import { BullpenError } from '../../protocol/core/errors.ts'
import { nameKey } from '../../protocol/core/names.ts'
import type { MemberRow } from '../../store/schema.ts'
import { TEAM } from '../audience.ts'
import { channelsOf } from '../channels/channels.ts'
import { mintCredential } from '../credentials.ts'
import { abandonInbox } from '../deliveries/unanswered.ts'
import { leaseEnd } from '../hosts/leases.ts'
import { addMember, findMember, getMember, renameMember } from '../members/directory.ts'
import type { Scope, Tx } from '../scope.ts'

/** A member's name is not free while they are away or archived, and neither is a former one that still reaches them. */
async function assertFreeForGuest(scope: Scope, name: string, self?: MemberRow): Promise<void> {
  const holder = await findMember(scope, name)
  if (holder && holder.id !== self?.id) throw new BullpenError('conflict', `The name "${name}" is taken.`)
}

/** Each visit is a new member, so a later guest with the same name sees nothing of an earlier one's DMs. */
export async function admitGuest(tx: Tx, name: string, door: string): Promise<string> {
  await assertFreeForGuest(tx, name)
  const guest = await addMember(tx, { name, kind: 'human', role: 'guest' })
  await tx.db
    .insertInto('guests')
    .values({ member_id: guest.id, door, live_until: leaseEnd(tx) })
    .execute()
  return mintCredential(tx, guest.id, 'member')
}

export async function renameGuest(tx: Tx, guest: MemberRow, name: string): Promise<void> {
  await assertFreeForGuest(tx, name, guest)
  await renameMember(tx, guest, name)
  await tx.db.deleteFrom('names').where('member_id', '=', guest.id).where('key', '!=', nameKey(name)).execute()
}

/** Frees a guest's name. What it said remains. */
export async function dismissGuest(tx: Tx, memberId: string, reason: string): Promise<void> {
  const present = await tx.db
    .deleteFrom('guests')
    .where('member_id', '=', memberId)
    .returning('door')
    .executeTakeFirst()
  if (!present) return
  const guest = await getMember(tx, memberId)
  const channels = (await channelsOf(tx, memberId)).map(({ name }) => name)
  await abandonInbox(tx, guest, 'has left')
  for (const table of ['names', 'credentials', 'memberships', 'cursors', 'away', 'read_markers'] as const) {
    await tx.db.deleteFrom(table).where('member_id', '=', memberId).execute()
  }
  await tx.db.updateTable('members').set({ archived_at: tx.now }).where('id', '=', memberId).execute()
  tx.emit({ type: 'guest.left', memberId, member: guest.name, channels, reason }, TEAM)
}

/** Vouches for the guests at one door or, when it has just opened, disowns them. Those whose door has died go too. */
export async function tendGuests(tx: Tx, door: string, justOpened: boolean): Promise<void> {
  await tx.db
    .updateTable('guests')
    .set({ live_until: justOpened ? 0 : leaseEnd(tx) })
    .where('door', '=', door)
    .execute()
  const lapsed = await tx.db.selectFrom('guests').select('member_id').where('live_until', '<=', tx.now).execute()
  for (const { member_id } of lapsed) await dismissGuest(tx, member_id, 'Connection lost')
}
