import { BullpenError } from '../../../protocol/core/errors.ts'
import { LIMITS, MESSAGE_TOO_LARGE } from '../../../protocol/core/limits.ts'
import type { Revision } from '../../../protocol/features/runs/run.ts'
import type { MemberRow, MessageRow } from '../../../store/schema.ts'
import { exactlyAt } from '../../core/channels/conversations.ts'
import { createDeliveries } from '../../core/deliveries/create.ts'
import { move, openDeliveries } from '../../core/deliveries/records.ts'
import { messageId } from '../../core/ids.ts'
import { getMember } from '../../core/members.ts'
import { insertMessage } from '../../core/messages/records.ts'
import type { Scope, Tx } from '../../core/scope.ts'
import { command, updateWorkflow } from '../workflows/records.ts'
import type { WorkflowRow } from '../workflows/tables.ts'
import { getRun, progressOf, setupOf } from './records.ts'
import { assertCanGoOn, freeWorker } from './resume.ts'

/** The most that a change request adds to a cap that has been reached. */
const REVISION_TURNS = 5

/** Puts words into a run's thread as `by`'s, and sets the run going with them. If it throws, it has changed nothing. */
export async function reviseRun(tx: Tx, given: WorkflowRow, by: MemberRow, text: string): Promise<void> {
  if (text.trim() === '') throw new BullpenError('invalid_input', 'The request is empty.', 'Say what is to change.')
  if (Buffer.byteLength(text) > LIMITS.messageBytes) {
    throw new BullpenError('limit_exceeded', MESSAGE_TOO_LARGE, 'Put the content in a file and send its path.')
  }
  const row = await getRun(tx, given.id)
  await assertRevisable(tx, row)
  // The text goes round the wake rules: a name in it must wake nobody.
  const conversation = await exactlyAt(tx, row)
  const message = await insertMessage(tx, { author: by, conversation, kind: 'message', intent: 'task', text })
  const member = await getMember(tx, row.member_id)
  await createDeliveries(tx, message, conversation, [
    { member, cause: 'follow-up', intent: 'task', rights: 'write', asked: false },
  ])
  await reviseWith(tx, row, message)
}

export async function assertRevisable(scope: Scope, row: WorkflowRow): Promise<void> {
  if (await isCancelled(scope, row)) {
    const hint = 'Start another with `bullpen run`.'
    throw new BullpenError('conflict', `The run ${row.id} is cancelled, so it takes no change request.`, hint)
  }
  await assertCanGoOn(scope, row, setupOf(row).settings.budget)
}

/** Or about to be: the order may be waiting for its driver, or its agents may be stopping. */
async function isCancelled({ db }: Scope, row: WorkflowRow): Promise<boolean> {
  const { halt } = JSON.parse(row.state ?? '{}') as { halt?: { status: string } | null }
  if (progressOf(row).status === 'cancelled' || halt?.status === 'cancelled') return true
  const orders = await db.selectFrom('workflow_commands').select('name').where('workflow_id', '=', row.id).execute()
  return orders.some(({ name }) => name === 'cancel')
}

/** Sets a revisable run going with a message that has been delivered to it. */
export async function reviseWith(tx: Tx, row: WorkflowRow, message: MessageRow): Promise<void> {
  const setup = setupOf(row)
  if (row.activity === 'ended') await dropUnheard(tx, row, 'said while the run was completed', message)
  const worker = row.activity === 'active' ? setup.settings.worker : await freeWorker(tx, row)
  const settings = { ...setup.settings, worker, maxTurns: capFor(row) }
  const changed = await updateWorkflow(tx, row, { setup: JSON.stringify({ ...setup, settings, applied: false }) })
  const revision: Revision = { id: messageId.format(message.seq), settings, afresh: Boolean(setup.applied) }
  await command(tx, changed, 'revise', revision)
}

function capFor(row: WorkflowRow): number {
  const { status, turns } = progressOf(row)
  const { maxTurns } = setupOf(row).settings
  const isInTurn = status === 'working' || status === 'repairing'
  const used = turns + (isInTurn ? 1 : 0)
  return used < maxTurns ? maxTurns : used + Math.min(maxTurns, REVISION_TURNS)
}

/** What a completed run has not taken up must not reach its worker along with a later request. */
export async function dropUnheard(tx: Tx, row: WorkflowRow, note: string, but?: MessageRow): Promise<void> {
  const unheard = await openDeliveries(tx, row.member_id).where('thread_id', '=', row.thread_id).execute()
  for (const delivery of unheard.filter(({ message_seq }) => message_seq !== but?.seq)) {
    await move(tx, delivery, { step: 'settle', note }, { owed: 0 })
  }
}
