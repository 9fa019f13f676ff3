import type { MemberRow } from '../../../store/schema.ts'
import { conversationAt, samePlace } from '../channels/conversations.ts'
import { hooks } from '../feature.ts'
import { messageId } from '../ids.ts'
import type { Asker, Lineage, Placed } from '../message-types.ts'
import { postNotice } from '../messages/notices.ts'
import type { Tx } from '../scope.ts'
import { askersOf, clearOwed } from './askers.ts'
import { createDeliveries } from './create.ts'
import { asksOf, deliveriesTo, move, openDeliveries } from './records.ts'
import { backTo } from './wake-rules.ts'

/** Posts a notice where something was asked, and brings it to those askers. */
export async function tell(tx: Tx, askers: Asker[], place: Placed, text: string, lineage?: Lineage): Promise<void> {
  const conversation = await conversationAt(tx, place)
  const notice = await postNotice(tx, conversation, text, lineage)
  const wakes = askers.filter(({ member }) => member.archived_at === null).map((asker) => backTo(asker, 'notice'))
  await createDeliveries(tx, notice, conversation, wakes)
}

export function isHuman({ member }: Asker): boolean {
  return member.kind === 'human'
}

/** Gives up the answers that a member owes, and gives the agents that were waiting for them. Each appears only once. */
export async function stopWaiting(tx: Tx, memberId: string, asks: number[]): Promise<Asker[]> {
  let unanswered = await clearOwed(tx, memberId, asks)
  for (const hook of hooks(tx, 'passOn')) unanswered = await hook(tx, memberId, unanswered)
  return (await askersOf(tx, unanswered)).filter(({ member }) => member.kind === 'agent')
}

export function listOf(asks: number[]): string {
  return asks.map(messageId.format).join(', ')
}

export async function abandonInbox(tx: Tx, member: MemberRow, fate = 'was archived'): Promise<void> {
  const owed = await deliveriesTo(tx, member.id).where('owed', '=', 1).execute()
  for (const delivery of await openDeliveries(tx, member.id).execute()) {
    await move(tx, delivery, { step: 'abandon', note: `${member.name} ${fate}` })
  }
  for (const delivery of owed) {
    const waiting = await stopWaiting(tx, member.id, [delivery.message_seq])
    const text = `${member.name} ${fate}, so no answer to ${listOf([delivery.message_seq])} will come.`
    if (waiting.length > 0) await tell(tx, waiting, delivery, text, { hop: delivery.hop })
  }
}

/** Says something once in each conversation in which someone waits for this member. */
export async function tellWhereAwaited(tx: Tx, member: MemberRow, text: string): Promise<void> {
  const awaited = (await openDeliveries(tx, member.id).execute()).filter((delivery) => asksOf(delivery).length > 0)
  const places = awaited.filter((delivery, index) => awaited.findIndex((other) => samePlace(other, delivery)) === index)
  for (const place of places) await tell(tx, [], place, text)
}
