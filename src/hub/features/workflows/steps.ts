import { BullpenError } from '../../../protocol/core/errors.ts'
import { isOver, type StepOutcome, type StepState } from '../../../protocol/features/workflows/workflow.ts'
import type { Parsed } from '../../../protocol/operations.ts'
import type { DeliveryRow } from '../../../store/schema.ts'
import { conversationAt, placeOf, samePlace } from '../../core/channels/conversations.ts'
import { createDeliveries } from '../../core/deliveries/create.ts'
import { OPEN, TAKEN } from '../../core/deliveries/life.ts'
import { findDeliveryOf, move } from '../../core/deliveries/records.ts'
import { selectDeliveries, toDelivery } from '../../core/deliveries/view.ts'
import { findAgent, RUNNING } from '../../core/hosts/agents.ts'
import { getActiveMember, getMember } from '../../core/members.ts'
import { insertMessage, selectMessages } from '../../core/messages/records.ts'
import type { Call, Caller, Scope, Tx } from '../../core/scope.ts'
import { alertDriver, conversationFor, drivenBy } from './records.ts'
import type { StepRow, WorkflowRow } from './tables.ts'

/** How the note of a delivery begins when someone has aborted its turn. Asking again would overrule them. */
const DROPPED = 'not answered'

/** The step's text goes round the wake rules: a name in a goal or a diff must wake nobody. */
export async function ask(tx: Tx, caller: Caller, input: Parsed<'workflows.ask'>): Promise<{ agentId: string }> {
  const { key, text, brief, rights } = input
  const workflow = await drivenBy(tx, caller)
  const earlier = await findStep(tx, workflow, key)
  if (earlier) return { agentId: earlier.member_id }

  const member = await getActiveMember(tx, input.agent)
  if (member.kind !== 'agent') throw new BullpenError('invalid_input', `${member.name} is not an agent.`)
  const conversation = await conversationFor(tx, workflow, input.in)
  const intent = rights === 'write' ? 'task' : 'question'
  const message = await insertMessage(tx, {
    author: caller,
    conversation,
    kind: 'message',
    intent,
    text,
    routine: true,
  })
  await createDeliveries(tx, message, conversation, [{ member, cause: 'mention', intent, rights, asked: true }])
  await tx.db
    .insertInto('steps')
    .values({
      ...{ workflow_id: workflow.id, key, member_id: member.id, message_seq: message.seq, ...placeOf(conversation) },
      ...{ brief, steerable: input.steerable ? 1 : 0, headline: input.headline ?? null, answer: null, outcome: null },
    })
    .execute()
  return { agentId: member.id }
}

function findStep({ db }: Scope, { id }: WorkflowRow, key: string): Promise<StepRow | undefined> {
  return db.selectFrom('steps').selectAll().where('workflow_id', '=', id).where('key', '=', key).executeTakeFirst()
}

export function openSteps({ db }: Scope) {
  return db.selectFrom('steps').selectAll('steps').where('outcome', 'is', null)
}

/** It writes only when the step is over. */
export async function stepState(call: Call, { key }: Parsed<'workflows.step'>): Promise<{ step: StepState | null }> {
  const workflow = await drivenBy(call.read(), call.caller)
  const before = await findStep(call.read(), workflow, key)
  const step = before ? await stateOf(call.read(), before) : null
  if (!step || !isOver(step) || before?.outcome) return { step }
  return call.write(async (tx) => {
    const row = (await findStep(tx, workflow, key)) as StepRow
    const now = await stateOf(tx, row)
    if (isOver(now) && !row.outcome) await closeStep(tx, workflow, row, now)
    return { step: now }
  })
}

/** The step's own delivery, and whatever else the agent has yet to deal with in that conversation. */
async function deliveriesFor(scope: Scope, step: StepRow) {
  const theirs = selectDeliveries(scope).where('deliveries.member_id', '=', step.member_id)
  const own = await theirs.where('message_seq', '=', step.message_seq).executeTakeFirstOrThrow()
  const open = await theirs.where('deliveries.state', 'in', OPEN).where('cause', '!=', 'digest').execute()
  return { own, open: open.filter((delivery) => samePlace(delivery, step)) }
}

/** A step lasts until the agent has nothing left to do there, so that its last answer covers all that it was told. */
export async function stateOf(scope: Scope, step: StepRow): Promise<StepState> {
  if (step.outcome) return JSON.parse(step.outcome) as StepOutcome
  const { own, open } = await deliveriesFor(scope, step)
  const failed = [own, ...open].find(({ state, attempts }) => state === 'dead' || (state === 'pending' && attempts > 0))
  if (failed) return { state: 'failed', error: failed.note ?? 'The turn failed.' }
  if (open.length === 0 && own.note?.startsWith(DROPPED)) return { state: 'failed', error: `It was ${own.note}.` }
  if (open.length === 0 && !own.owed) return { state: 'answered', text: step.answer ?? '' }

  const agent = await findAgent(scope, step.member_id)
  if (agent && !RUNNING.includes(agent.state)) {
    return { state: 'failed', error: agent.error ?? `${own.name} was stopped.` }
  }
  if (!own.waits_for && open.some(({ state }) => TAKEN.includes(state))) return { state: 'running' }
  const reason = own.waits_for ?? toDelivery(scope, open[0] ?? own).reason
  return { state: 'waiting', reason }
}

/** The workflow decides about retries from here on. What people had told the agent goes back to the workflow. */
export async function closeStep(tx: Tx, workflow: WorkflowRow, step: StepRow, outcome: StepOutcome): Promise<void> {
  const { own, open } = await deliveriesFor(tx, step)
  const inOwnThread = step.thread_id === workflow.thread_id
  for (const delivery of open.filter(({ id }) => inOwnThread || id === own.id)) {
    const note = `withdrawn by the ${workflow.kind} ${workflow.id}`
    await move(tx, delivery, { step: 'settle', note }, { owed: 0 })
    if (inOwnThread) await handBack(tx, workflow, delivery)
  }
  await tx.db.updateTable('deliveries').set({ owed: 0 }).where('id', '=', own.id).execute()
  await tx.db
    .updateTable('steps')
    .set({ outcome: JSON.stringify(outcome), brief: '', answer: null })
    .where('message_seq', '=', step.message_seq)
    .execute()
}

async function handBack(tx: Tx, workflow: WorkflowRow, delivery: DeliveryRow): Promise<void> {
  const message = await selectMessages(tx).where('messages.seq', '=', delivery.message_seq).executeTakeFirstOrThrow()
  if (message.author_kind !== 'human' || message.author_role === 'guest') return
  if (await findDeliveryOf(tx, message.seq, workflow.member_id)) return
  const { intent, rights } = delivery
  const wake = {
    member: await getMember(tx, workflow.member_id),
    cause: 'follow-up',
    intent,
    rights,
    asked: false,
  } as const
  await createDeliveries(tx, message, await conversationAt(tx, message), [wake])
  await alertDriver(tx, workflow)
}
