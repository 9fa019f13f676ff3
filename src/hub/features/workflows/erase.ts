import { BullpenError } from '../../../protocol/core/errors.ts'
import type { MessageRow } from '../../../store/schema.ts'
import { type Erasure, scrubbed } from '../../core/erasure.ts'
import type { Tx } from '../../core/scope.ts'
import { revokeDriver } from './checkpoints.ts'
import { alertDriver } from './records.ts'
import type { WorkflowRow } from './tables.ts'

/** The keys under which the machines keep what people and agents have said. Commands, paths and ids stay as they are. */
const PROSE = (
  'advice answer body commitMessage detail error evidence goal instruction nextInstruction note obstacles output ' +
  'plan rationale reason remarks step strategy summary text title told unresolved words'
).split(' ')

export async function eraseFromWorkflows(tx: Tx, erasure: Erasure): Promise<string[]> {
  const { message, by, readers } = erasure
  // A workflow takes in nothing that a guest says.
  if (!message || !by || by.role === 'guest') return []
  const { db } = tx
  const addressed = db.selectFrom('deliveries').select('member_id').where('message_seq', '=', message.seq)
  const employers = db
    .selectFrom('workflow_agents')
    .select('workflow_id')
    .where('member_id', 'in', [by.id, ...readers])
  const rows = await db
    .selectFrom('workflows')
    .selectAll()
    .where((eb) => eb('activity', '!=', 'ended').or('updated_at', '>=', erasure.since.at))
    .where((eb) =>
      eb('thread_id', '=', message.thread_id ?? 0)
        .or('member_id', '=', message.author_id)
        .or('member_id', 'in', addressed)
        .or('id', 'in', employers),
    )
    .execute()
  for (const row of rows) {
    await assertUnneeded(tx, row, message)
    await eraseFromWorkflow(tx, row, erasure)
  }
  return []
}

async function assertUnneeded({ db }: Tx, row: WorkflowRow, { seq }: MessageRow): Promise<void> {
  const steps = db.selectFrom('steps').select('key').where('workflow_id', '=', row.id).where('outcome', 'is', null)
  const isStep = await steps.where('message_seq', '=', seq).executeTakeFirst()
  if (row.activity === 'ended' || (row.seq !== seq && !isStep)) return
  const stop = row.kind === 'run' ? 'runs cancel' : 'milestone stop'
  const hint = `End it first: \`bullpen ${stop} ${row.id}\`.`
  throw new BullpenError('conflict', `The ${row.kind} ${row.id} is working from that message.`, hint)
}

async function eraseFromWorkflow(tx: Tx, row: WorkflowRow, { message, scrub, scrubJson }: Erasure): Promise<void> {
  const { db } = tx
  const prose = (json: string) => scrubJson(json, PROSE)
  const changes = scrubbed(row, { state: prose, setup: (json) => (row.seq === message?.seq ? prose(json) : json) })
  if (changes) {
    await db.updateTable('workflows').set(changes).where('id', '=', row.id).execute()
    // Its driver would write the words back, so it starts again from this checkpoint, as it does after a crash.
    await revokeDriver(tx, row)
    await alertDriver(tx, row)
  }
  for (const step of await db.selectFrom('steps').selectAll().where('workflow_id', '=', row.id).execute()) {
    const brief = (text: string) => (step.message_seq >= (message?.seq ?? 0) ? scrub(text) : text)
    const changed = scrubbed(step, { brief, answer: scrub, outcome: prose })
    const stored = db.updateTable('steps').where('workflow_id', '=', row.id).where('key', '=', step.key)
    if (changed) await stored.set(changed).execute()
  }
  for (const command of await db
    .selectFrom('workflow_commands')
    .selectAll()
    .where('workflow_id', '=', row.id)
    .execute()) {
    const changed = scrubbed(command, { input: prose })
    if (changed) await db.updateTable('workflow_commands').set(changed).where('seq', '=', command.seq).execute()
  }
}
