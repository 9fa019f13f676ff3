import type { MemberRow, TurnRow } from '../../../store/schema.ts'
import { askersOf } from '../deliveries/askers.ts'
import { asksOf, deliveriesIn, move } from '../deliveries/records.ts'
import { isHuman, listOf, tell } from '../deliveries/unanswered.ts'
import { hostOf } from '../hosts/holder.ts'
import { refusesTasks, terminalKindOf, UNWOKEN } from '../hosts/terminals.ts'
import type { Tx } from '../scope.ts'
import { endTurn } from './records.ts'

/** Sets the terms of what waits for a terminal. This is done at the claim: a member may have had no host when asked. */
export async function applyTerminalTerms(tx: Tx, member: MemberRow): Promise<void> {
  const host = await hostOf(tx, member.id)
  if (!terminalKindOf(host)) return
  const waiting = await tx.db
    .selectFrom('deliveries')
    .innerJoin('messages', 'messages.seq', 'deliveries.message_seq')
    .innerJoin('members as author', 'author.id', 'messages.author_id')
    .leftJoin('messages as ask', 'ask.seq', 'messages.reply_to')
    .select(['deliveries.id', 'cause', 'deliveries.intent', 'author.kind', 'ask.author_id as asker', 'ask.turn_id'])
    .where('deliveries.member_id', '=', member.id)
    .where('state', '=', 'pending')
    .execute()

  for (const { id, cause, intent, kind, asker, turn_id } of waiting) {
    const delivery = tx.db.updateTable('deliveries').where('id', '=', id)
    if (cause === 'answer' || cause === 'notice') {
      // It asked on its person's prompt, of which there is no turn to inherit the rights from.
      if (asker === member.id && turn_id === null) await delivery.set({ rights: 'write' }).execute()
    } else if (intent === 'task' && kind !== 'human' && refusesTasks(host)) {
      await delivery.set({ intent: 'handoff', rights: 'read' }).execute()
    }
  }
}

/** A wake that went nowhere costs no attempt: the messages wait, and say why. */
export async function giveBackUnwoken(tx: Tx, member: MemberRow, turn: TurnRow, reason: string): Promise<void> {
  const unseen = (await deliveriesIn(tx, turn.id)).filter(({ state }) => state === 'claimed')
  for (const delivery of unseen) {
    await move(tx, { ...delivery, note: `${UNWOKEN}: ${reason}` }, { step: 'unclaim' }, { turn_id: null })
  }
  await endTurn(tx, turn)

  const untold = asksOf(...unseen.filter(({ note }) => !note?.startsWith(UNWOKEN)))
  if (untold.length === 0) return
  const text = `${member.name}'s terminal ${UNWOKEN}: ${reason}. Still pending, and to be tried again: ${listOf(untold)}.`
  await tell(tx, (await askersOf(tx, untold)).filter(isHuman), turn, text, { hop: turn.hop, chain: turn.chain })
}
