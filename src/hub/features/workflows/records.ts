import { BullpenError } from '../../../protocol/core/errors.ts'
import type { Permissions } from '../../../protocol/core/fields.ts'
import type { WorkflowKind } from '../../../protocol/features/workflows/workflow.ts'
import type { ChannelRow, HostRow, MemberRow } from '../../../store/schema.ts'
import { audienceOf, TEAM } from '../../core/audience.ts'
import { conversationAt, writable } from '../../core/channels/conversations.ts'
import { openThread } from '../../core/channels/threads.ts'
import { callHost } from '../../core/hosts/calls.ts'
import { addMember, currentHolder, getMember } from '../../core/members.ts'
import type { Conversation } from '../../core/message-types.ts'
import { insertMessage } from '../../core/messages/records.ts'
import type { Call, Caller, Scope, Tx } from '../../core/scope.ts'
import type { WorkflowRow } from './tables.ts'

export interface NewWorkflow {
  id: string
  kind: WorkflowKind
  /** The name of the service member that it speaks as. Workflows may share one. */
  service: string
  runner: HostRow
  channel: ChannelRow
  title: string
  /** The first message of its thread. */
  opening: string
  permissions: Permissions
  borrows: string[]
  setup: unknown
}

/** Records a workflow and opens its thread. Its driver may spawn agents, so only an owner's call should lead here. */
export async function createWorkflow(tx: Tx, owner: MemberRow, given: NewWorkflow): Promise<WorkflowRow> {
  const { id, kind, channel, title, permissions } = given
  const author = await ensureService(tx, given.service)
  const conversation = await openThread(tx, author, channel, { title, tags: [kind] })
  const draft = { author, conversation, opensThread: true, text: given.opening }
  const opening = await insertMessage(tx, { ...draft, kind: 'notice', intent: 'fyi' })
  const row: WorkflowRow = {
    id,
    seq: opening.seq,
    kind,
    member_id: author.id,
    host_id: given.runner.id,
    channel_id: channel.id,
    thread_id: opening.thread_id as number,
    started_by: owner.id,
    permissions,
    borrows: JSON.stringify(given.borrows),
    setup: JSON.stringify(given.setup),
    state: null,
    activity: 'active',
    driver: null,
    checkpoint: 0,
    awaited_offer: null,
    created_at: tx.now,
    updated_at: tx.now,
  }
  await tx.db.insertInto('workflows').values(row).execute()
  tx.emit({ type: 'workflow.changed', kind, workflowId: id }, TEAM)
  await alertDriver(tx, row)
  return row
}

async function ensureService(tx: Tx, name: string): Promise<MemberRow> {
  const holder = await currentHolder(tx, name)
  if (!holder) return addMember(tx, { name, kind: 'service', role: 'member' })
  if (holder.kind === 'service' && holder.role === 'member' && holder.archived_at === null) return holder
  const hint = `Rename that member: \`bullpen member rename ${holder.name} NAME\`.`
  throw new BullpenError('conflict', `The name "${holder.name}" is needed for a service, and is taken.`, hint)
}

export async function updateWorkflow(tx: Tx, row: WorkflowRow, changes: Partial<WorkflowRow>): Promise<WorkflowRow> {
  const stamped = { ...changes, updated_at: tx.now }
  await tx.db.updateTable('workflows').set(stamped).where('id', '=', row.id).execute()
  tx.emit({ type: 'workflow.changed', kind: row.kind, workflowId: row.id }, TEAM)
  return { ...row, ...stamped }
}

/** Leaves a command for the workflow's machine. One that was resting gets a driver again, to take it in. */
export async function command(tx: Tx, row: WorkflowRow, name: string, input: unknown = null): Promise<WorkflowRow> {
  const stored = { seq: tx.nextSeq(), workflow_id: row.id, name, input: JSON.stringify(input) }
  await tx.db.insertInto('workflow_commands').values(stored).execute()
  await alertDriver(tx, row)
  return row.activity === 'active' ? row : updateWorkflow(tx, row, { activity: 'active' })
}

/** Waits for the driver to obey a command, if its runner is live. Otherwise the command waits for the runner. */
export async function untilObeyed(call: Call, row: WorkflowRow, isObeyed: (scope: Scope) => Promise<boolean>) {
  if ((await runnerOf(call.read(), row)).live_until <= call.read().now) return
  await call.until(call.read().settings.hostCallSeconds, async (scope) => (await isObeyed(scope)) || undefined)
}

export async function alertDriver(tx: Tx, row: WorkflowRow): Promise<void> {
  const runner = await runnerOf(tx, row)
  tx.emit({ type: 'workflow.signalled', workflowId: row.id }, audienceOf(runner.member_id, row.member_id))
}

export function runnerOf({ db }: Scope, { host_id }: WorkflowRow): Promise<HostRow> {
  return db.selectFrom('hosts').selectAll().where('id', '=', host_id).executeTakeFirstOrThrow()
}

export function findWorkflow({ db }: Scope, id: string): Promise<WorkflowRow | undefined> {
  return db.selectFrom('workflows').selectAll().where('id', '=', id).executeTakeFirst()
}

/** The workflow whose driver is calling, if one is. */
export function findDriven({ db }: Scope, caller: Caller): Promise<WorkflowRow | undefined> {
  return db.selectFrom('workflows').selectAll().where('driver', '=', caller.credentialHash).executeTakeFirst()
}

export async function drivenBy(scope: Scope, caller: Caller): Promise<WorkflowRow> {
  const row = await findDriven(scope, caller)
  if (row) return row
  throw new BullpenError('forbidden', "This needs the credential of a workflow's driver.")
}

export async function conversationFor(tx: Tx, row: WorkflowRow, address: string | undefined): Promise<Conversation> {
  return address === undefined ? conversationAt(tx, row) : writable(tx, await getMember(tx, row.member_id), address)
}

/** Asks the workflow's own code on a runner for something that needs that runner's disk. */
export function callWorkflow(call: Call, runner: HostRow, workflow: WorkflowKind, action: string, input: unknown) {
  return callHost(call, runner, { kind: 'workflow', workflow, action, input })
}
