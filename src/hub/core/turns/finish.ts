import { count, oneLine } from '../../../lib/text.ts'
import { LIMITS } from '../../../protocol/core/limits.ts'
import type { Outcome } from '../../../protocol/core/operations/hosts.ts'
import type { DeliveryRow, MemberRow, TurnRow } from '../../../store/schema.ts'
import { OWNERS } from '../audience.ts'
import { conversationAt } from '../channels/conversations.ts'
import { askersOf, isStillWaiting } from '../deliveries/askers.ts'
import { settleHolds } from '../deliveries/holds.ts'
import { retryDelayMs, TAKEN } from '../deliveries/life.ts'
import { post } from '../deliveries/post.ts'
import { asksOf, deliveriesIn, move } from '../deliveries/records.ts'
import { isHuman, listOf, stopWaiting, tell } from '../deliveries/unanswered.ts'
import { hooks } from '../feature.ts'
import { findPlaced } from '../hosts/agents.ts'
import { mentionsIn } from '../messages/mentioned.ts'
import type { Tx } from '../scope.ts'
import { markAnswered } from './answer.ts'
import { dropWork, haltOf, liftHalt } from './halt.ts'
import { originIn } from './origin.ts'
import { endTurn } from './records.ts'

/** With `more`, the harness has given an answer but goes on with deliveries that it has not taken in yet. */
export async function finishTurn(
  tx: Tx,
  agent: MemberRow,
  turn: TurnRow,
  outcome: Outcome,
  more = false,
): Promise<void> {
  const all = await deliveriesIn(tx, turn.id)
  const seen = all.filter((delivery) => delivery.state === 'seen')
  const unseen = more ? [] : all.filter((delivery) => delivery.state === 'claimed')
  const halt = await haltOf(tx, turn)

  if (outcome.kind === 'completed') {
    for (const delivery of unseen) await move(tx, delivery, { step: 'unclaim' }, { turn_id: null })
    await complete(tx, agent, turn, all, outcome.text)
    if (!halt) for (const hook of hooks(tx, 'turnCompleted')) await hook(tx, agent)
  } else if (outcome.kind === 'interrupted' || halt) {
    await giveBack(tx, agent, all, halt?.drop_reason)
  } else if ((outcome.quota || outcome.account) && hooks(tx, 'quotaReached').length > 0) {
    await giveBack(tx, agent, all)
    for (const hook of hooks(tx, 'quotaReached'))
      await hook(tx, agent, turn, { ...outcome, error: oneLine(outcome.error, 400) })
  } else {
    await fail(tx, agent, turn, [...seen, ...unseen], oneLine(outcome.error, 400))
    // An outage says nothing about the agent.
    for (const hook of outcome.isOverloaded ? [] : hooks(tx, 'turnFailed'))
      await hook(tx, agent, turn, oneLine(outcome.error, 400))
  }
  if (more) return
  for (const hook of hooks(tx, 'afterTurn')) await hook(tx, agent.id)
  await liftHalt(tx.db, turn)
  await endTurn(tx, turn)
}

/**
 * Puts a turn's messages back at no cost in attempts, or with a reason drops them. One that was sent during the turn
 * and that the model has not seen is not what was interrupted, so it is never dropped.
 */
async function giveBack(tx: Tx, agent: MemberRow, all: DeliveryRow[], dropReason?: string | null): Promise<void> {
  const hasBegun = all.some(({ state }) => state === 'seen')
  const dropped = dropReason ? all.filter(({ state }) => !hasBegun || state === 'seen') : []
  if (dropReason) await dropWork(tx, agent, dropped, dropReason)
  const kept = all.filter((delivery) => TAKEN.includes(delivery.state) && !dropped.includes(delivery))
  for (const delivery of kept) {
    const isLater = hasBegun && delivery.state === 'claimed'
    await move(tx, delivery, { step: 'release' }, isLater ? { turn_id: null } : {})
  }
  const placed = await findPlaced(tx, agent.id)
  if (placed?.paused || placed?.held_by) await settleHolds(tx, placed)
}

async function complete(tx: Tx, agent: MemberRow, turn: TurnRow, all: DeliveryRow[], finalText: string): Promise<void> {
  const seen = all.filter((delivery) => delivery.state === 'seen')
  const startedItself = all.length === 0
  const asks = startedItself && !turn.answered ? asksOf(turn) : asksOf(...seen)
  const text = withinLimit(finalText.trim())
  const { rights, ...lineage } = originIn(turn)

  if (asks.length > 0 && text !== '' && text.toLowerCase() !== '[silent]') {
    const { message } = await post(tx, {
      author: agent,
      conversation: await conversationAt(tx, turn),
      text,
      intent: 'task',
      replyTo: asks.at(-1),
      answers: asks,
      mentions: mentionsIn({ text }).slice(0, LIMITS.mentions),
      rights,
      lineage,
    })
    return markAnswered(tx, { asks, deliveries: seen }, message)
  }

  const note = asks.length > 0 ? `${agent.name} ended its turn without an answer` : 'taken in; no answer was asked for'
  for (const delivery of seen) await move(tx, delivery, { step: 'ack', note })
  if (asks.length === 0 || (await isStillWaiting(tx, turn))) return
  const waiting = await stopWaiting(tx, agent.id, asks)
  const notice = `${agent.name} ended its turn without answering ${listOf(asks)}. No answer will come.`
  if (waiting.length > 0) await tell(tx, waiting, turn, notice, { hop: turn.hop, chain: turn.chain })
}

/** The turn's work is done by now, so an answer that is too long is cut rather than refused. */
function withinLimit(text: string): string {
  if (Buffer.byteLength(text) <= LIMITS.messageBytes) return text
  const mark = '\n\n[Cut here: a message is limited to 256 KiB.]'
  return Buffer.from(text).toString('utf8', 0, LIMITS.messageBytes - mark.length - 3) + mark
}

/** Those who asked hear of the first failure and of the last, not of each one between. */
async function fail(tx: Tx, agent: MemberRow, turn: TurnRow, taken: DeliveryRow[], error: string): Promise<void> {
  const failed: DeliveryRow[] = []
  for (const delivery of taken) {
    const due_at = tx.now + retryDelayMs(delivery.attempts + 1, tx.settings.retrySeconds)
    failed.push(await move(tx, delivery, { step: 'fail', note: error }, { due_at }))
  }
  const lineage = { hop: turn.hop, chain: turn.chain }
  const humans = (await askersOf(tx, asksOf(turn))).filter(isHuman)
  const dead = failed.filter((delivery) => delivery.state === 'dead')

  if (dead.length > 0) {
    const messages = dead.map((delivery) => delivery.message_seq)
    const text =
      `${agent.name} gave up on ${listOf(messages)} after ${count(tx.settings.maxAttempts, 'failed attempt')}, so no ` +
      `answer will come. The last: ${error}\nTo try again: \`bullpen retry ${listOf(messages.slice(0, 1))}\`.`
    announceFailure(tx, agent, text)
    await tell(tx, [...humans, ...(await stopWaiting(tx, agent.id, asksOf(...dead)))], turn, text, lineage)
  } else if (failed.length === 0 || failed.some((delivery) => delivery.attempts === 1)) {
    const text = `${agent.name}'s turn failed: ${error}${failed.length > 0 ? '\nIt will be tried again.' : ''}`
    if (asksOf(turn).length > 0) await tell(tx, humans, turn, text, lineage)
  }
}

export function announceFailure(tx: Tx, { id, name }: MemberRow, text: string): void {
  tx.emit({ type: 'agent.failed', memberId: id, agent: name, text }, OWNERS)
}
