import { BullpenError, type ErrorBody, explain } from '../../../protocol/core/errors.ts'
import { prepared } from '../../../store/prepared.ts'
import type { DeliveryRow, HostRow } from '../../../store/schema.ts'
import { standDown } from '../../core/agents/roster.ts'
import { conversationAt } from '../../core/channels/conversations.ts'
import { OPEN } from '../../core/deliveries/life.ts'
import { move } from '../../core/deliveries/records.ts'
import { tellWhereAwaited } from '../../core/deliveries/unanswered.ts'
import type { Job } from '../../core/feature.ts'
import { findAgent, RUNNING } from '../../core/hosts/agents.ts'
import { callId } from '../../core/ids.ts'
import { getMember } from '../../core/members.ts'
import { alert, postNotice } from '../../core/messages/notices.ts'
import type { Scope, Tx } from '../../core/scope.ts'
import { runningTurn } from '../../core/turns/records.ts'
import { releaseInbox } from './inbox.ts'
import { awaitedDelivery, changeHandoff, underWay } from './records.ts'
import { handOver } from './succession.ts'
import type { HandoffRow } from './tables.ts'

type Step = 'hand over' | 'claimed' | 'abandon'

const allUnderWay = prepared((db) => underWay({ db }))

/** Each step follows from the record alone, so a handoff goes on after a crash of the hub, the runner or the session. */
export const advanceHandoffs: Job = async ({ read, write }) => {
  for (const seen of await allUnderWay(read().db, {})) {
    if (!(await nextStep(read(), seen))) continue
    await write(async (tx) => {
      const row = await underWay(tx).where('id', '=', seen.id).executeTakeFirst()
      const step = row && (await nextStep(tx, row))
      if (row && step) await take(tx, row, step)
    })
  }
}

async function nextStep(scope: Scope, row: HandoffRow): Promise<Step | undefined> {
  const delivery = await awaitedDelivery(scope, row)
  if (!delivery || (await getMember(scope, row.to_id)).archived_at !== null) return 'abandon'
  if (row.state === 'writing') return (await isDoneWriting(scope, row, delivery)) ? 'hand over' : undefined
  if (delivery.state === 'seen' || delivery.state === 'acked') return 'claimed'
  return delivery.state === 'dead' ? 'abandon' : undefined
}

/** It has answered, or will not: a full context may well fail every attempt, so one failure is enough. */
async function isDoneWriting(scope: Scope, row: HandoffRow, request: DeliveryRow): Promise<boolean> {
  const agent = await findAgent(scope, row.from_id)
  if (scope.now >= row.due_at || (agent && !RUNNING.includes(agent.state))) return true
  if (request.attempts > 0 && request.answer_seq === null) return true
  const isOver = request.state === 'held' || !OPEN.includes(request.state)
  return isOver && !(await runningTurn(scope, row.from_id))
}

async function take(tx: Tx, row: HandoffRow, step: Step): Promise<void> {
  if (step === 'hand over') return void (await handOver(tx, row))
  if (step === 'abandon') {
    const request = await awaitedDelivery(tx, row)
    if (request?.state === 'pending' || request?.state === 'held')
      await move(tx, request, { step: 'settle', note: 'the handoff was given up' }, { owed: 0 })
    const { name } = await getMember(tx, row.to_id)
    await postNotice(tx, await conversationAt(tx, row), `${name} could not take over, so this handoff is given up.`)
  }
  // A handoff to another agent let go of the inbox when it was offered.
  if (row.state === 'writing' || row.from_id === row.to_id) await releaseInbox(tx, row.from_id)
  await changeHandoff(tx, row, { state: step === 'claimed' ? 'claimed' : 'abandoned', call_id: null })
}

/** Called with a runner's report that a call has failed. Nobody waits for the call that starts a successor. */
export async function onCallFailed(tx: Tx, host: HostRow, id: string, error: ErrorBody): Promise<void> {
  const row = await underWay(tx).where('call_id', '=', callId.parse(id)).executeTakeFirst()
  const agent = row && (await findAgent(tx, row.to_id))
  if (!row || agent?.host_id !== host.id) return
  // A stop fails the start too, and is no news.
  if (agent.state === 'starting') {
    const successor = await getMember(tx, row.to_id)
    const { name } = successor
    const reason = explain(BullpenError.fromBody(error))
    await standDown(tx, successor, reason)
    await tellWhereAwaited(tx, successor, `${name} did not start, and will answer only once it is spawned again.`)
    const again = `The handoff and the inbox are kept. To try again: \`bullpen spawn ${name}\`, on any --harness.`
    await alert(tx, `The session that was to take over ${name} did not start. ${reason}\n${again}`)
  }
  await changeHandoff(tx, row, { call_id: null })
}
