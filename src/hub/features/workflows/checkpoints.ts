import { sha256 } from '../../../lib/sha256.ts'
import { bodyOf } from '../../../protocol/core/envelope.ts'
import { BullpenError } from '../../../protocol/core/errors.ts'
import type { Signal } from '../../../protocol/features/workflows/workflow.ts'
import type { Output, Parsed } from '../../../protocol/operations.ts'
import { mintCredential } from '../../core/credentials.ts'
import { move, openDeliveries } from '../../core/deliveries/records.ts'
import { threadId } from '../../core/ids.ts'
import { insertMessage, loadMessages } from '../../core/messages/records.ts'
import type { Caller, Scope, Tx } from '../../core/scope.ts'
import { conversationFor, drivenBy, updateWorkflow } from './records.ts'
import type { WorkflowRow } from './tables.ts'

export function activeOn({ db }: Scope, caller: Caller, hostId: string) {
  return db
    .selectFrom('workflows')
    .innerJoin('hosts', 'hosts.id', 'workflows.host_id')
    .where('hosts.id', '=', hostId)
    .where('hosts.member_id', '=', caller.id)
    .where('activity', '=', 'active')
}

/** The last driver's credential stops working, which fences it out of every operation. */
export async function take(tx: Tx, caller: Caller, input: Parsed<'workflows.take'>): Promise<Output<'workflows.take'>> {
  const row = await activeOn(tx, caller, input.hostId)
    .selectAll('workflows')
    .where('workflows.id', '=', input.id)
    .executeTakeFirst()
  if (!row) throw new BullpenError('conflict', `There is no active workflow "${input.id}" on that host.`)
  await revokeDriver(tx, row)
  const token = await mintCredential(tx, row.member_id, 'session')
  await tx.db
    .updateTable('workflows')
    .set({ driver: sha256(token), checkpoint: 0 })
    .where('id', '=', row.id)
    .execute()
  const state: unknown = JSON.parse(row.state ?? 'null')
  return { token, threadId: threadId.format(row.thread_id), setup: JSON.parse(row.setup), state }
}

export async function revokeDriver(tx: Tx, { driver }: WorkflowRow): Promise<void> {
  if (driver) await tx.db.deleteFrom('credentials').where('hash', '=', driver).execute()
}

/** What was said to the workflow in its own thread. */
function unheard(scope: Scope, row: WorkflowRow) {
  return openDeliveries(scope, row.member_id).where('thread_id', '=', row.thread_id).execute()
}

export async function signalsFor(scope: Scope, row: WorkflowRow): Promise<Signal[]> {
  const commands = await scope.db
    .selectFrom('workflow_commands')
    .selectAll()
    .where('workflow_id', '=', row.id)
    .execute()
  const deliveries = await unheard(scope, row)
  const seqs = deliveries.map((delivery) => delivery.message_seq)
  const message = await loadMessages(scope, seqs)
  const timed = [
    ...commands.map(({ seq, name, input }): [number, Signal] => [
      seq,
      { type: 'command', seq, name, input: JSON.parse(input) },
    ]),
    ...deliveries.map(({ id: seq, message_seq }): [number, Signal] => {
      const said = message(message_seq)
      return [message_seq, { type: 'message', seq, id: said.id, author: said.author, text: bodyOf(said) }]
    }),
  ]
  // In the order in which they were said, so that a message comes before the resume that it causes.
  return timed.sort(([a], [b]) => a - b).map(([, signal]) => signal)
}

export async function checkpoint(tx: Tx, caller: Caller, input: Parsed<'workflows.checkpoint'>) {
  const { number, activity, upTo } = input
  const row = await drivenBy(tx, caller)
  if (number <= row.checkpoint) return { saved: true }
  if (activity !== 'active' && (await signalsFor(tx, row)).some(({ seq }) => seq > upTo)) return { saved: false }

  if (upTo > 0) await takeIn(tx, row, upTo)
  for (const { in: address, ...content } of input.notices) {
    const conversation = await conversationFor(tx, row, address)
    await insertMessage(tx, { ...content, author: caller, conversation, kind: 'notice', intent: 'fyi' })
  }
  const state = JSON.stringify(input.state ?? null)
  await updateWorkflow(tx, row, { state, activity, checkpoint: number, awaited_offer: null })
  if (activity === 'ended') await tx.db.deleteFrom('steps').where('workflow_id', '=', row.id).execute()
  if (activity !== 'active') await revokeDriver(tx, row)
  return { saved: true }
}

async function takeIn(tx: Tx, row: WorkflowRow, upTo: number): Promise<void> {
  await tx.db.deleteFrom('workflow_commands').where('workflow_id', '=', row.id).where('seq', '<=', upTo).execute()
  for (const delivery of (await unheard(tx, row)).filter(({ id }) => id <= upTo)) {
    await move(tx, delivery, { step: 'settle', note: `taken into the ${row.kind} ${row.id}` }, { owed: 0 })
  }
}
