import { BullpenError } from '../../../protocol/core/errors.ts'
import { HUB_NAME } from '../../../protocol/core/names.ts'
import { maskSecrets } from '../../../protocol/core/secrets.ts'
import type { Change } from '../../../protocol/features/changes/change.ts'
import { isFinished } from '../../../protocol/features/changes/states.ts'
import type { Output, Parsed } from '../../../protocol/operations.ts'
import type { MemberRow } from '../../../store/schema.ts'
import { conversationAt } from '../../core/channels/conversations.ts'
import { createDeliveries } from '../../core/deliveries/create.ts'
import { findAgent } from '../../core/hosts/agents.ts'
import { getActiveMember, getMember } from '../../core/members.ts'
import type { Content, Conversation } from '../../core/message-types.ts'
import { insertMessage } from '../../core/messages/records.ts'
import type { Caller, Scope, Tx } from '../../core/scope.ts'
import { assertMayChange } from '../../core/turns/origin.ts'
import { lastTurn } from '../../core/turns/records.ts'
import { workplaceOf } from '../../core/turns/workplace.ts'
import { setupOf } from '../runs/records.ts'
import { reviseRun } from '../runs/revise.ts'
import { command, findWorkflow } from '../workflows/records.ts'
import { agentsChange, findMeant } from './find.ts'
import { authorOf, changeId, nameOf, progressOf, step, viewChange } from './records.ts'
import type { ChangeRow } from './tables.ts'

// What authors, reviewers and owners say to each other about a change.

/** A workflow's thread, or the channel that the agent works in. */
export async function conversationOf(scope: Scope, row: ChangeRow): Promise<Conversation> {
  const workflow = row.workflow_id && (await findWorkflow(scope, row.workflow_id))
  if (workflow) return conversationAt(scope, workflow)
  return { channel: await workplaceOf(scope, await getMember(scope, row.member_id as string)), thread: null }
}

/** Wakes one member, whatever names the text holds. What no person said goes on from the author's last turn, so the hop limit ends a loop. */
export async function address(
  tx: Tx,
  row: ChangeRow,
  from: MemberRow,
  to: MemberRow,
  intent: 'task' | 'question',
  content: Content,
) {
  const conversation = await conversationOf(tx, row)
  const turn = from.kind === 'human' ? undefined : await lastTurn(tx, row.member_id as string)
  const lineage = turn && { hop: turn.hop + 1, chain: turn.chain }
  const message = await insertMessage(tx, { ...content, author: from, conversation, kind: 'message', intent, lineage })
  const rights = intent === 'task' ? 'write' : 'read'
  await createDeliveries(tx, message, conversation, [{ member: to, cause: 'mention', intent, rights, asked: true }])
}

export async function revise(
  tx: Tx,
  caller: Caller,
  { ref, text }: Parsed<'changes.revise'>,
): Promise<Output<'changes.revise'>> {
  const { change, run } = await findMeant(tx, ref)
  if (!change) {
    await reviseRun(tx, run, caller, text)
    return { id: run.id, author: setupOf(run).settings.worker.name }
  }
  const workflow = change.workflow_id && (await findWorkflow(tx, change.workflow_id))
  if (!workflow) {
    const author = await getActiveMember(tx, change.member_id as string)
    await address(tx, change, caller, author, 'task', { text: `${author.name}, revise ${nameOf(change)}: ${text}` })
  } else if (workflow.kind === 'run') await reviseRun(tx, workflow, caller, text)
  else if (isFinished(change.state))
    throw new BullpenError(
      'conflict',
      `${nameOf(change)} is ${change.state}, and its worker has left.`,
      'Ask for more in a new issue, or with `bullpen run`.',
    )
  else await command(tx, workflow, 'change', { root: change.root, word: { type: 'revise', by: caller.name, text } })
  await step(tx, change, { type: 'revised', by: caller.name })
  return { id: changeId.format(change.id), author: await authorOf(tx, change) }
}

export async function offer(tx: Tx, caller: Caller, input: Parsed<'changes.offer'>): Promise<Change> {
  await assertMayChange(tx, caller, 'Offering a change')
  const agent = await findAgent(tx, caller.id)
  const row = agent && (await agentsChange(tx, agent))
  if (!row) {
    const hint = 'In a run or a milestone, your answer hands the work over. Otherwise say what you changed.'
    throw new BullpenError('conflict', 'Only an agent that was spawned with a worktree has a change to offer.', hint)
  }
  if (progressOf(row).approval)
    throw new BullpenError(
      'conflict',
      `${nameOf(row)} is approved and is being landed.`,
      'Offer your later work once it has.',
    )
  const reviewer = input.reviewer === undefined ? undefined : await getActiveMember(tx, input.reviewer)
  if (reviewer?.id === caller.id)
    throw new BullpenError('invalid_input', 'You cannot review your own change.', 'Name a teammate, or nobody.')
  return viewChange(
    tx,
    await step(tx, row, {
      type: 'offered',
      message: input.message ? maskSecrets(input.message) : null,
      reviewerId: reviewer?.id ?? null,
    }),
  )
}

/** A verdict on the commit of an agent's own change. A refusal wakes its author with `text`. */
export async function judge(
  tx: Tx,
  caller: Caller,
  row: ChangeRow,
  approved: boolean,
  text: string,
): Promise<ChangeRow> {
  const commit = progressOf(row).commit as string
  const words = `${approved ? 'approves' : 'wants changes to'} ${nameOf(row)} at ${commit.slice(0, 12)}. ${text}`.trim()
  const author = await getMember(tx, row.member_id as string)
  // The hub passes an agent's verdict on, so that the author's answer does not wake the reviewer.
  const from = caller.kind === 'human' ? caller : await getMember(tx, HUB_NAME)
  // A reviewer's turn is read-only, but the author asked for this verdict from one that may write.
  if (!approved) await address(tx, row, from, author, 'task', { text: `${caller.name} ${words}` })
  else
    await insertMessage(tx, {
      author: caller,
      conversation: await conversationOf(tx, row),
      kind: 'notice',
      intent: 'fyi',
      text: `${caller.name} ${words}`,
    })
  return step(tx, row, { type: 'reviewed', review: { by: caller.name, commit, approved, text } })
}
