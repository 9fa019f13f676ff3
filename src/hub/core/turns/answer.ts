import type { DeliveryRow, MemberRow, MessageRow, TurnRow } from '../../../store/schema.ts'
import { OPEN } from '../deliveries/life.ts'
import { asksOf, deliveriesIn, findDeliveryOf, move } from '../deliveries/records.ts'
import { messageId } from '../ids.ts'
import type { Scope, Tx } from '../scope.ts'
import { runningTurn, updateTurn } from './records.ts'

/** What one answer covers. */
export interface Answer {
  asks: number[]
  deliveries: DeliveryRow[]
  turn?: TurnRow
}

/** Whether a reply is an answer, and to what. A reply to any ask of the running turn answers the whole turn. */
export async function answerByReply(scope: Scope, author: MemberRow, target: MessageRow): Promise<Answer | undefined> {
  const turn = await runningTurn(scope, author.id)
  if (turn && asksOf(turn).includes(target.seq)) {
    // The model's reply can overtake the harness's receipt, and proves as much.
    const wasSeen = (row: DeliveryRow) =>
      row.state === 'seen' || (OPEN.includes(row.state) && asksOf(row).includes(target.seq))
    const deliveries = (await deliveriesIn(scope, turn.id)).filter(wasSeen)
    return { turn, deliveries, asks: [...new Set([...asksOf(...deliveries), target.seq])] }
  }

  if (target.author_id === author.id || target.intent === 'fyi') return undefined
  const own = await findDeliveryOf(scope, target.seq, author.id)
  // An answer takes its asker back to a turn and that turn's rights. Only someone who was asked can do that.
  const isOpenToAll = target.kind === 'message' && target.turn_id === null
  if (!own?.owed && !isOpenToAll) return undefined
  return { asks: [target.seq], deliveries: own && OPEN.includes(own.state) ? [own] : [] }
}

/** Runs in the transaction that posts the answer, so that no retry can post it again. */
export async function markAnswered(tx: Tx, { deliveries, turn }: Answer, answer: MessageRow): Promise<void> {
  const note = `answered in ${messageId.format(answer.seq)}`
  for (const delivery of deliveries) await move(tx, delivery, { step: 'settle', note })
  if (turn) await updateTurn(tx, turn, { answered: 1 })
}
