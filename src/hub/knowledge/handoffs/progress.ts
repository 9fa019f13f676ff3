import { BullpenError, explain } from '../../../protocol/errors.ts'
import type { DeliveryRow } from '../../../store/schema.ts'
import type { HandoffRow } from '../../../store/tables/knowledge.ts'
import { findAgent, RUNNING } from '../../agents/records.ts'
import { standDown } from '../../agents/roster.ts'
import { conversationAt } from '../../channels/conversations.ts'
import { OPEN } from '../../deliveries/life.ts'
import { move } from '../../deliveries/records.ts'
import type { Duty } from '../../duties.ts'
import type { Reply } from '../../hosts/calls.ts'
import { getMember } from '../../members/directory.ts'
import { alert, postNotice } from '../../messages/notices.ts'
import type { Scope, Tx } from '../../scope.ts'
import { runningTurn } from '../../turns/records.ts'
import { releaseInbox } from './inbox.ts'
import { awaitedDelivery, changeHandoff, underWay } from './records.ts'
import { handOver } from './succession.ts'

type Step = { step: 'hand over' | 'claimed' | 'abandon' } | { step: 'no start'; error: string }

/** Each step follows from the record alone, so a handoff goes on after a crash of the hub, the runner or the session. */
export const tendHandoffs: Duty = async ({ read, write }) => {
  for (const seen of await underWay(read()).execute()) {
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
  if (!delivery || (await getMember(scope, row.to_id)).archived_at !== null) return { step: 'abandon' }
  if (row.state === 'writing') return (await isDoneWriting(scope, row, delivery)) ? { step: 'hand over' } : undefined
  if (delivery.state === 'seen' || delivery.state === 'acked') return { step: 'claimed' }
  if (delivery.state === 'dead') return { step: 'abandon' }

  const calls = scope.db.selectFrom('host_calls').select('reply')
  const call = await calls.where('id', '=', row.call_id ?? 0).executeTakeFirst()
  const { error } = JSON.parse(call?.reply ?? '{}') as Reply
  const isStarting = (await findAgent(scope, row.to_id))?.state === 'starting'
  return error && isStarting ? { step: 'no start', error: explain(BullpenError.fromBody(error)) } : undefined
}

/** It has answered, or will not: a full context may well fail every attempt, so one failure is enough. */
async function isDoneWriting(scope: Scope, row: HandoffRow, request: DeliveryRow): Promise<boolean> {
  const agent = await findAgent(scope, row.from_id)
  if (scope.now >= row.due_at || (agent && !RUNNING.includes(agent.state))) return true
  if (request.attempts > 0 && request.answer_seq === null) return true
  const isOver = request.state === 'held' || !OPEN.includes(request.state)
  return isOver && !(await runningTurn(scope, row.from_id))
}

async function take(tx: Tx, row: HandoffRow, next: Step): Promise<void> {
  if (next.step === 'hand over') return void (await handOver(tx, row))
  const successor = await getMember(tx, row.to_id)
  const { name } = successor
  if (next.step === 'no start') {
    await standDown(tx, successor, next.error)
    await changeHandoff(tx, row, { call_id: null })
    const again = `The handoff and the inbox are kept. To try again: \`bullpen spawn ${name}\`.`
    return alert(tx, `The session that was to take over ${name} did not start. ${next.error}\n${again}`)
  }

  if (next.step === 'abandon') {
    const request = await awaitedDelivery(tx, row)
    if (request?.state === 'pending' || request?.state === 'held')
      await move(tx, request, { step: 'settle', note: 'the handoff was given up' }, { owed: 0 })
    await postNotice(tx, await conversationAt(tx, row), `${name} could not take over, so this handoff is given up.`)
  }
  // A handoff to another agent let go of the inbox when it was offered.
  if (row.state === 'writing' || row.from_id === row.to_id) await releaseInbox(tx, row.from_id)
  await changeHandoff(tx, row, { state: next.step === 'claimed' ? 'claimed' : 'abandoned', call_id: null })
}
