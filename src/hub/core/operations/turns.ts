import type { TurnRow } from '../../../store/schema.ts'
import { conversationAt } from '../channels/conversations.ts'
import { sessionWrites } from '../credentials.ts'
import { deliveriesIn, move } from '../deliveries/records.ts'
import { hooks } from '../feature.ts'
import { findPlaced, isAttended, specOf } from '../hosts/agents.ts'
import { deliveryId, messageId, turnId } from '../ids.ts'
import { passOver } from '../messages/cursors.ts'
import { postNotice } from '../messages/notices.ts'
import { getMessage } from '../messages/records.ts'
import type { Caller, Handlers, Tx } from '../scope.ts'
import { claim } from '../turns/claim.ts'
import { finishTurn } from '../turns/finish.ts'
import { haltTurn } from '../turns/halt.ts'
import { lastTurn, runningTurn, startTurn } from '../turns/records.ts'
import { giveBackUnwoken } from '../turns/terminal.ts'

export const turnHandlers = {
  'turns.claim': sessionWrites(claim),

  'turns.continue': sessionWrites(async (tx, caller) => {
    const last = await lastTurn(tx, caller.id)
    if (!last) return { turnId: null }
    if (last.ended_at === null) return { turnId: turnId.format(last.id) }
    const agent = await findPlaced(tx, caller.id)
    const turn = await startTurn(tx, { ...last, cwd: agent ? specOf(agent).cwd : null })
    // A harness that wakes itself must not get round a pause, nor a hold.
    if (agent && !isAttended(agent.terminal) && (agent.paused || agent.held_by)) await haltTurn(tx, turn)
    else for (const hook of hooks(tx, 'turnStarted')) await hook(tx, turn)
    return { turnId: turnId.format(turn.id) }
  }),

  'turns.seen': inTurn((tx, caller, turn, input) => markSeen(tx, caller, turn, input.deliveryIds)),

  'turns.notice': inTurn(async (tx, _caller, turn, { text }) => {
    await postNotice(tx, await conversationAt(tx, turn), text)
  }),

  'turns.unwoken': inTurn((tx, caller, turn, { reason }) => giveBackUnwoken(tx, caller, turn, reason)),

  'turns.finish': inTurn(async (tx, caller, turn, { outcome, seen, more }) => {
    await markSeen(tx, caller, turn, seen)
    await finishTurn(tx, caller, turn, outcome, more)
  }),
} satisfies Partial<Handlers>

/** A call about a turn that has ended does nothing, so a host can repeat one whose reply it lost. */
function inTurn<I extends { turnId: string }>(
  rule: (tx: Tx, caller: Caller, turn: TurnRow, input: I) => Promise<void>,
) {
  return sessionWrites(async (tx, caller, input: I) => {
    const turn = await runningTurn(tx, caller.id, input.turnId)
    if (turn) await rule(tx, caller, turn, input)
  })
}

async function markSeen(tx: Tx, caller: Caller, turn: TurnRow, ids: string[]): Promise<void> {
  const named = (await deliveriesIn(tx, turn.id)).filter((delivery) => ids.includes(deliveryId.format(delivery.id)))
  for (let delivery of named) {
    // Pending again, but still this turn's and not for having failed in it: the lease lapsed and nobody took it.
    const lapsed = delivery.state === 'pending' && delivery.due_at <= tx.now
    if (lapsed) delivery = await move(tx, delivery, { step: 'claim' })
    if (delivery.state !== 'claimed') continue
    await move(tx, delivery, { step: 'see' })
    await passOver(tx, caller.id, await getMessage(tx, caller, messageId.format(delivery.message_seq)))
  }
}
