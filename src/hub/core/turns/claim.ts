import type { Message } from '../../../protocol/core/records.ts'
import type { Claimed } from '../../../protocol/hosting.ts'
import { prepared } from '../../../store/prepared.ts'
import type { Db, DeliveryRow, MessageRow, TurnRow } from '../../../store/schema.ts'
import { addressFor, conversationAt } from '../channels/conversations.ts'
import { askersOf } from '../deliveries/askers.ts'
import { settleHolds } from '../deliveries/holds.ts'
import { asksOf, deliveriesIn, deliveriesTo, move } from '../deliveries/records.ts'
import { hooks } from '../feature.ts'
import { findPlaced, isAttended, specOf } from '../hosts/agents.ts'
import { deliveryId, messageId, turnId } from '../ids.ts'
import { unreadFor } from '../messages/cursors.ts'
import { loadMessages, messageRow, messagesIn, toMessage } from '../messages/records.ts'
import type { Caller, Scope, Tx } from '../scope.ts'
import { fitTogether } from './batch.ts'
import { haltOf } from './halt.ts'
import { lineageAfter } from './origin.ts'
import { admit } from './queue.ts'
import { runningTurn, startTurn, updateTurn } from './records.ts'
import { applyTerminalTerms } from './terminal.ts'

const DELIVERIES_PER_CLAIM = 50

/**
 * Starts a turn with the oldest delivery that is due and all that wait with the same conversation and rights,
 * or adds such deliveries to the running turn. It gives whatever is claimed and unseen, so it is safe to repeat.
 */
export async function claim(tx: Tx, caller: Caller): Promise<Claimed> {
  await applyTerminalTerms(tx, caller)
  const agent = await findPlaced(tx, caller.id)
  if (agent) await settleHolds(tx, agent)
  let turn = await runningTurn(tx, caller.id)
  const inbox = { memberId: caller.id, now: tx.now }
  const lead = turn ?? (await oldestDue(tx.db, inbox))[0]
  const admitted = turn
    ? !(await haltOf(tx, turn))
    : !agent || isAttended(agent.terminal) || (await admit(tx, agent, lead !== undefined))
  const inTurn = turn ? await deliveriesIn(tx, turn.id) : []
  const batch = lead && admitted ? await fitTogether(tx, inTurn, await waitingLike(tx, lead)) : []

  if (lead && batch.length > 0) {
    const all = [...inTurn, ...batch]
    const terms = { ...(await lineageAfter(tx, all)), asks: JSON.stringify(asksOf(lead, ...batch)) }
    const isNew = !turn
    const cwd = agent ? specOf(agent).cwd : null
    turn = turn ? await updateTurn(tx, turn, terms) : await startTurn(tx, { ...lead, ...terms, cwd })
    for (const delivery of batch) await move(tx, delivery, { step: 'claim' }, { turn_id: turn.id })
    if (isNew) for (const hook of hooks(tx, 'turnStarted')) await hook(tx, turn)
  }
  const [next] = await nextDue(tx.db, inbox)
  const dueInMs = next ? next.due_at - tx.now : null
  if (turn) return brief(tx, caller, turn, dueInMs)
  return { turn: null, deliveries: [], context: [], unread: [], dueInMs }
}

function pending(db: Db, memberId: string) {
  return deliveriesTo({ db }, memberId).where('state', '=', 'pending').orderBy('id')
}

interface Inbox {
  memberId: string
  now: number
}

const oldestDue = prepared((db, { memberId, now }: Inbox) => pending(db, memberId).where('due_at', '<=', now).limit(1))
const nextDue = prepared((db, { memberId, now }: Inbox) =>
  pending(db, memberId).where('due_at', '>', now).clearOrderBy().orderBy('due_at').limit(1),
)

/** What is due for the same conversation and rights, and with it whatever earlier is waiting on a timer. */
async function waitingLike(scope: Scope, lead: DeliveryRow | TurnRow): Promise<DeliveryRow[]> {
  const alike = pending(scope.db, lead.member_id)
    .where('channel_id', '=', lead.channel_id)
    .where('thread_id', lead.thread_id === null ? 'is' : '=', lead.thread_id)
    .where('rights', '=', lead.rights)
    .limit(DELIVERIES_PER_CLAIM)
  const due = await alike.where('due_at', '<=', scope.now).execute()
  const last = due.at(-1)
  if (!last) return []
  const earlier = await alike.where('due_at', '>', scope.now).where('id', '<', last.id).execute()
  return [...earlier, ...due].sort((a, b) => a.id - b.id)
}

async function brief(scope: Scope, caller: Caller, turn: TurnRow, dueInMs: number | null): Promise<Claimed> {
  const all = await deliveriesIn(scope, turn.id)
  const claimed = all.filter((delivery) => delivery.state === 'claimed')
  const seqs = claimed.map((delivery) => delivery.message_seq)
  const message = await loadMessages(scope, seqs)
  const askers = await askersOf(scope, asksOf(turn))
  const opening = claimed.length === all.length ? seqs[0] : undefined
  let briefing: Claimed = {
    turn: {
      id: turnId.format(turn.id),
      member: caller.name,
      conversation: await addressFor(scope, caller.id, await conversationAt(scope, turn)),
      rights: turn.rights,
      chain: String(turn.chain),
      askers: askers.map(({ member, ask }) => ({ name: member.name, messageId: messageId.format(ask) })),
    },
    deliveries: claimed.map(({ id, cause, intent, handovers, message_seq }) => ({
      id: deliveryId.format(id),
      cause,
      intent,
      attempt: handovers,
      message: message(message_seq),
    })),
    context: opening === undefined ? [] : await precedingContext(scope, caller, opening),
    unread: opening === undefined ? [] : await unreadFor(scope, caller),
    dueInMs,
  }
  for (const hook of hooks(scope, 'brief')) briefing = await hook(scope, caller, briefing, opening !== undefined)
  return briefing
}

/** The last few messages before this one, back to where the agent itself last spoke. */
async function precedingContext(scope: Scope, caller: Caller, seq: MessageRow['seq']): Promise<Message[]> {
  const newestFirst = await messagesIn(scope, await messageRow(scope, seq))
    .where('messages.seq', '<', seq)
    .orderBy('messages.seq', 'desc')
    .limit(scope.settings.contextMessages)
    .execute()
  const ownAt = newestFirst.findIndex((row) => row.author_id === caller.id)
  return (ownAt < 0 ? newestFirst : newestFirst.slice(0, ownAt)).reverse().map(toMessage)
}
