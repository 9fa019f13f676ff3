import { BullpenError } from '../../../protocol/core/errors.ts'
import { distinct } from '../../../protocol/core/grant.ts'
import { maskCommand } from '../../../protocol/core/secrets.ts'
import type { Approval } from '../../../protocol/features/approvals/approval.ts'
import type { Parsed } from '../../../protocol/operations.ts'
import type { MemberRow } from '../../../store/schema.ts'
import { audienceOf, OWNERS } from '../../core/audience.ts'
import { ensureChannel, ensureDm } from '../../core/channels/channels.ts'
import { clearOwed } from '../../core/deliveries/askers.ts'
import { createDeliveries } from '../../core/deliveries/create.ts'
import { findAgent, specOf } from '../../core/hosts/agents.ts'
import { getMember } from '../../core/members.ts'
import { insertMessage } from '../../core/messages/records.ts'
import type { Scope, Tx } from '../../core/scope.ts'
import { closeApproval } from './close.ts'
import { firstOwner, overseerNamed, whyUnavailable } from './overseers.ts'
import { freeId, getApproval, type JoinedApproval, messagesOf, selectApprovals, toApproval } from './records.ts'
import { ruleFor, ruleId } from './rules.ts'
import type { ApprovalRow } from './tables.ts'
import { requestText } from './wording.ts'

export function approvalByKey(scope: Scope, memberId: string, key: string): Promise<JoinedApproval | undefined> {
  return selectApprovals(scope).where('member_id', '=', memberId).where('key', '=', key).executeTakeFirst()
}

export async function request(tx: Tx, agent: MemberRow, input: Parsed<'approvals.request'>): Promise<Approval> {
  const known = await approvalByKey(tx, agent.id, input.key)
  if (known) return toApproval(known)

  const { questions, grants, root } = input
  if (grants?.length && (questions || root === undefined))
    throw new BullpenError('invalid_input', 'A request with `grants` needs `root`, and cannot have `questions`.')
  const placed = await findAgent(tx, agent.id)
  const { permTarget, askTarget = permTarget, askChannel } = placed ? specOf(placed) : (input.overseers ?? {})
  const overseer = await overseerNamed(tx, questions ? askTarget : permTarget, agent)
  const row = await insertRequest(tx, agent, overseer, {
    ...input,
    summary: maskCommand(input.summary),
    detail: maskCommand(input.detail),
  })
  const rule = await ruleFor(tx, row)
  if (rule) return closeApproval(tx, row, { state: 'allowed', reason: `by the rule ${ruleId.format(rule.id)}` })
  return ask(tx, overseer, row, questions && askChannel)
}

/** Stores a request that nobody has been told of yet. The caller goes on to `ask`, or closes it. */
export async function insertRequest(
  tx: Tx,
  agent: MemberRow,
  overseer: MemberRow,
  input: Parsed<'approvals.request'>,
): Promise<ApprovalRow> {
  const { key, tool, summary, detail, paths, questions, grants } = input
  const row: ApprovalRow = {
    id: await freeId(tx),
    seq: tx.nextSeq(),
    member_id: agent.id,
    key,
    tool,
    summary,
    detail,
    paths: paths ? JSON.stringify(paths) : null,
    questions: questions ? JSON.stringify(questions) : null,
    grants: grants?.length ? JSON.stringify(distinct(grants)) : null,
    root: grants?.length ? (input.root ?? null) : null,
    terminal: input.terminal ? 1 : 0,
    overseer_id: overseer.id,
    escalated: 0,
    messages: '[]',
    due_at: tx.now + Math.ceil(tx.settings.approvalTimeoutSeconds * 1000),
    state: 'open',
    answers: null,
    decided_by: null,
    reason: null,
    created_at: tx.now,
    closed_at: null,
  }
  await tx.db.insertInto('approvals').values(row).execute()
  return row
}

export async function ask(tx: Tx, overseer: MemberRow, row: ApprovalRow, channel?: string): Promise<Approval> {
  const opened = await getApproval(tx, row.id)
  const approval = toApproval(opened)
  const audience = audienceOf(OWNERS, row.member_id, overseer.id)
  tx.emit({ type: 'approval.opened', memberId: row.member_id, approval }, audience, row.seq)
  const asked = await bringTo(tx, overseer, opened, { channel })
  const obstacle = await whyUnavailable(tx, asked)
  if (obstacle) await escalate(tx, asked, obstacle)
  return approval
}

/** Sends the request to someone as a message from the agent: a DM, or a mention in a channel. */
export async function bringTo(
  tx: Tx,
  member: MemberRow,
  approval: JoinedApproval,
  { channel, preface = '' }: { channel?: string | undefined; preface?: string },
): Promise<JoinedApproval> {
  const author = await getMember(tx, approval.member_id)
  const conversation = {
    channel: await (channel ? ensureChannel(tx, channel) : ensureDm(tx, author, member)),
    thread: null,
  }
  const text = `${channel ? `@${member.name} ` : ''}${preface}${requestText(approval)}`
  const message = await insertMessage(tx, {
    author,
    conversation,
    kind: 'message',
    intent: 'question',
    text,
    lineage: { hop: 1 },
    isMasked: true,
  })
  const cause = channel ? 'mention' : 'dm'
  await createDeliveries(tx, message, conversation, [
    { member, cause, intent: 'question', rights: 'read', asked: true },
  ])
  // The harness waits for the outcome. No later turn waits for a message.
  await clearOwed(tx, member.id, [message.seq])

  const messages = JSON.stringify([...messagesOf(approval), message.seq])
  await tx.db.updateTable('approvals').set({ messages }).where('id', '=', approval.id).execute()
  return { ...approval, messages }
}

/** Asks an owner as well. The overseer can still answer first. */
export async function escalate(tx: Tx, approval: JoinedApproval, why: string): Promise<void> {
  if (approval.escalated) return
  await tx.db.updateTable('approvals').set({ escalated: 1 }).where('id', '=', approval.id).execute()
  await bringTo(tx, await firstOwner(tx), approval, { preface: `My overseer ${approval.overseer} ${why}.\n` })
}
