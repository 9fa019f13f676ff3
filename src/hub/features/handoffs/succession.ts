import type { HarnessName } from '../../../protocol/core/fields.ts'
import type { Handoff } from '../../../protocol/features/handoffs/handoff.ts'
import type { MemberRow, MessageRow } from '../../../store/schema.ts'
import { dropLease } from '../../core/agents/leases.ts'
import { standDown } from '../../core/agents/roster.ts'
import { conversationAt } from '../../core/channels/conversations.ts'
import { clearOwed } from '../../core/deliveries/askers.ts'
import { deliverAgain } from '../../core/deliveries/create.ts'
import { OPEN } from '../../core/deliveries/life.ts'
import { move } from '../../core/deliveries/records.ts'
import { findPlaced, isAttended, onHarness, RUNNING, specOf, updateAgent } from '../../core/hosts/agents.ts'
import { placeCall } from '../../core/hosts/calls.ts'
import { findHost } from '../../core/hosts/terminals.ts'
import { getMember } from '../../core/members.ts'
import { postNotice } from '../../core/messages/notices.ts'
import { messageRow } from '../../core/messages/records.ts'
import type { Tx } from '../../core/scope.ts'
import { offerSlots } from '../../core/turns/queue.ts'
import { reassignTasks } from '../tasks/records.ts'
import { briefingFromStore } from './from-store.ts'
import { holdInbox, moveInbox, pastHopLimit, releaseInbox } from './inbox.ts'
import { awaitedDelivery, changeHandoff } from './records.ts'
import type { HandoffRow } from './tables.ts'

/** Fences the old session out and offers the briefing to its successor, in one transaction. */
export async function handOver(tx: Tx, row: HandoffRow, { startStopped = false } = {}): Promise<Handoff> {
  const [from, to] = [await getMember(tx, row.from_id), await getMember(tx, row.to_id)]
  const keepsName = from.id === to.id
  const call_id = keepsName ? await restart(tx, from, row.harness, startStopped) : await retire(tx, from)

  const request = await awaitedDelivery(tx, row)
  if (request && OPEN.includes(request.state)) await move(tx, request, { step: 'settle', note: 'built from the store' })
  await clearOwed(tx, from.id, [row.request_seq])
  const briefing = await (request?.answer_seq ? messageRow(tx, request.answer_seq) : postFromStore(tx, row, from))

  const { channel_id, thread_id, rights } = row
  const intent = rights === 'write' ? 'task' : 'question'
  const inheritance = { channel_id, thread_id, rights, asks: [row.request_seq] }
  // The claim of a delivery is exclusive, so a handoff has one owner.
  const wake = { member: to, cause: 'take-over', intent, rights, asked: false, inheritance } as const
  await deliverAgain(tx, briefing, await conversationAt(tx, row), pastHopLimit(wake))

  if (keepsName) await holdInbox(tx, from.id, briefing.seq)
  else {
    await releaseInbox(tx, from.id)
    await moveInbox(tx, from, to)
    await reassignTasks(tx, from.id, to.id)
  }
  return changeHandoff(tx, row, { state: 'offered', briefing_seq: briefing.seq, call_id })
}

async function postFromStore(tx: Tx, row: HandoffRow, from: MemberRow): Promise<MessageRow> {
  const { hop, chain } = await messageRow(tx, row.request_seq)
  return postNotice(tx, await conversationAt(tx, row), await briefingFromStore(tx, from, row), { hop, chain })
}

/** Gives the id of the call that starts the fresh session. An agent that was stopped meanwhile stays stopped. */
async function restart(tx: Tx, member: MemberRow, harness: HarnessName | null, startStopped: boolean) {
  const agent = await findPlaced(tx, member.id)
  const host = agent && (await findHost(tx, agent.host_id))
  if (!agent || !host || agent.terminal) return null
  const moved = harness && { spec: JSON.stringify(onHarness(specOf(agent), harness)), permission_mode: null }
  await updateAgent(tx, member.id, { ...moved, session_id: null, briefed: null })
  if (agent.state === 'stopped' && !startStopped) return null

  await updateAgent(tx, member.id, { state: 'starting', error: null, pid: null, ticket: null })
  await dropLease(tx, member)
  await offerSlots(tx)
  return placeCall(tx, host, { kind: 'start', agentId: member.id })
}

/** A session that a person is using is theirs to end. */
async function retire(tx: Tx, member: MemberRow): Promise<null> {
  const agent = await findPlaced(tx, member.id)
  if (isAttended(agent?.terminal) || (agent && !RUNNING.includes(agent.state))) return null
  await standDown(tx, member)
  const runner = agent && !agent.terminal ? await findHost(tx, agent.host_id) : undefined
  if (runner) await placeCall(tx, runner, { kind: 'stop', agentId: member.id })
  return null
}
