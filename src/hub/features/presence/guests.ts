import { leaseEnd } from '../../core/agents/leases.ts'
import { TEAM } from '../../core/audience.ts'
import { channelsOf } from '../../core/channels/channels.ts'
import { mintCredential } from '../../core/credentials.ts'
import { abandonInbox } from '../../core/deliveries/unanswered.ts'
import { addMember, assertFreeForGuest, getMember } from '../../core/members.ts'
import type { Tx } from '../../core/scope.ts'

/** Each visit is a new member, so a later guest with the same name sees nothing of an earlier one's DMs. */
export async function admitGuest(tx: Tx, name: string, listener: string): Promise<string> {
  await assertFreeForGuest(tx, name)
  const guest = await addMember(tx, { name, kind: 'human', role: 'guest' })
  await tx.db
    .insertInto('guests')
    .values({ member_id: guest.id, listener, live_until: leaseEnd(tx) })
    .execute()
  return mintCredential(tx, guest.id, 'member')
}

/** Frees a guest's name. What it said remains. */
export async function dismissGuest(tx: Tx, memberId: string, reason: string): Promise<void> {
  const present = await tx.db
    .deleteFrom('guests')
    .where('member_id', '=', memberId)
    .returning('listener')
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

/** Vouches for the guests at one listener or, when it has just opened, disowns them. Those whose listener has died go too. */
export async function renewGuests(tx: Tx, listener: string, justOpened: boolean): Promise<void> {
  await tx.db
    .updateTable('guests')
    .set({ live_until: justOpened ? 0 : leaseEnd(tx) })
    .where('listener', '=', listener)
    .execute()
  const lapsed = await tx.db.selectFrom('guests').select('member_id').where('live_until', '<=', tx.now).execute()
  for (const { member_id } of lapsed) await dismissGuest(tx, member_id, 'Connection lost')
}
