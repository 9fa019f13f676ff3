import type { DeliveryRow, MemberRow } from '../../../store/schema.ts'
import { conversationAt, takesPart } from '../../core/channels/conversations.ts'
import { deliverAgain, HOP_LIMIT } from '../../core/deliveries/create.ts'
import { MOVED, settleHolds } from '../../core/deliveries/holds.ts'
import { OPEN } from '../../core/deliveries/life.ts'
import { asksOf, deliveriesTo, move, openDeliveries } from '../../core/deliveries/records.ts'
import { findPlaced, updateAgent } from '../../core/hosts/agents.ts'
import { getMember } from '../../core/members.ts'
import type { Asker, Placed, Wake } from '../../core/message-types.ts'
import { messageRow } from '../../core/messages/records.ts'
import type { Scope, Tx } from '../../core/scope.ts'
import { passOn } from '../experts/round.ts'
import { selectHandoffs } from './records.ts'

export const HANDING_OFF = 'it waits for the session that takes over after a handoff'

/** The whole inbox waits for a handoff, so holding its own wakes would shut people out too. One cannot lead to another. */
export function pastHopLimit(wake: Wake): Wake {
  return { ...wake, ignoresHopLimit: wake.cause === 'hand-over' || wake.cause === 'take-over' }
}

/** Keeps new work out of a full context, and out of the fresh one until it has read the briefing. */
export async function holdInbox(tx: Tx, memberId: string, except: number): Promise<void> {
  await updateAgent(tx, memberId, { handing_off: 1 })
  const waiting = openDeliveries(tx, memberId, ['pending', 'held'])
  for (const delivery of await waiting.where('message_seq', '!=', except).execute()) {
    const isHeld = delivery.state === 'held'
    if (isHeld && [HOP_LIMIT, MOVED, HANDING_OFF].includes(delivery.note ?? '')) continue
    // A pause or a quota may end first. If it does not, it takes hold again when the inbox is released.
    await move(tx, isHeld ? await move(tx, delivery, { step: 'unhold' }) : delivery, {
      step: 'hold',
      note: HANDING_OFF,
    })
  }
}

export async function releaseInbox(tx: Tx, memberId: string): Promise<void> {
  await updateAgent(tx, memberId, { handing_off: 0 })
  const held = openDeliveries(tx, memberId, ['held']).where('note', '=', HANDING_OFF)
  for (const delivery of await held.execute()) await move(tx, delivery, { step: 'unhold' })
  const agent = await findPlaced(tx, memberId)
  if (agent) await settleHolds(tx, agent)
}

/**
 * Gives one agent's open deliveries to another. What was said in a DM that the other is not in stays behind, and so does
 * what a move has held for a person.
 */
export async function moveInbox(tx: Tx, from: MemberRow, to: MemberRow): Promise<void> {
  const rows = await deliveriesTo(tx, from.id)
    .where((eb) => eb.or([eb('state', 'in', OPEN), eb('owed', '=', 1)]))
    .orderBy('id')
    .execute()
  for (const row of rows) {
    if (row.state === 'held' && row.note === MOVED) continue
    if (row.cause === 'tag' && (await passOn(tx, from.id, [row.message_seq])).length === 0) continue
    if (!(await forward(tx, row, to))) continue
    if (OPEN.includes(row.state)) await move(tx, row, { step: 'settle', note: `handed to ${to.name}` }, { owed: 0 })
    else await tx.db.updateTable('deliveries').set({ owed: 0 }).where('id', '=', row.id).execute()
  }
}

async function forward(tx: Tx, row: DeliveryRow, to: MemberRow): Promise<boolean> {
  const message = await messageRow(tx, row.message_seq)
  const [said, answered] = [await conversationAt(tx, message), await conversationAt(tx, row)]
  if (!takesPart(to.id, said.channel) || !takesPart(to.id, answered.channel)) return false
  const hasIt = await openDeliveries(tx, to.id).where('message_seq', '=', message.seq).executeTakeFirst()
  if (hasIt && hasIt.owed >= row.owed) return true

  const { cause, intent, rights, channel_id, thread_id } = row
  const inheritance = { channel_id, thread_id, rights, asks: asksOf(row) }
  await deliverAgain(
    tx,
    message,
    said,
    pastHopLimit({ member: to, cause, intent, rights, asked: row.owed === 1, inheritance }),
  )
  return true
}

/** What an agent asked before it handed off to another is answered to that one, unless it was asked in a DM. */
export async function toSuccessor(scope: Scope, asker: Asker, ask: number, since = ask): Promise<Asker> {
  if (asker.member.kind !== 'agent') return asker
  const handoff = await selectHandoffs(scope)
    .where('state', 'in', ['offered', 'claimed'])
    .where('from_id', '=', asker.member.id)
    .where('to_id', '!=', asker.member.id)
    .where('briefing_seq', '>', since)
    .orderBy('id')
    .executeTakeFirst()
  if (!handoff?.briefing_seq) return asker
  const member = await getMember(scope, handoff.to_id)
  const isIn = async (place: Placed) => takesPart(member.id, (await conversationAt(scope, place)).channel)
  if (!(await isIn(await messageRow(scope, ask)))) return asker

  const { channel_id, thread_id } = handoff
  const { inheritance: former } = asker
  // An owner chose this successor, wherever it works.
  const inheritance =
    former &&
    ((await isIn(former)) ? { ...former, askedIn: null } : { channel_id, thread_id, rights: former.rights, asks: [] })
  const successor = await toSuccessor(scope, { member, inheritance }, ask, handoff.briefing_seq)
  return successor.member.archived_at === null ? successor : asker
}
