import type { Rights } from '../../protocol/core/fields.ts'
import type { Mention } from '../../protocol/core/mentions.ts'
import { prepared } from '../../store/prepared.ts'
import type { MemberRow, MessageRow } from '../../store/schema.ts'
import { asApprovalReply } from '../approvals/replies.ts'
import { type Conversation, dmPeerId, placeOf, readsNoMessages, takesPart } from '../channels/conversations.ts'
import { askersOf, recordAnswer } from '../deliveries/askers.ts'
import { createDeliveries } from '../deliveries/create.ts'
import { type Listener, whoIsWoken } from '../deliveries/wake-rules.ts'
import { captureFromMessage } from '../learning/preferences.ts'
import { getMember, isMachinery } from '../members/directory.ts'
import { issueHolder, withinSteps } from '../milestones/talk.ts'
import type { Scope, Tx } from '../scope.ts'
import { asControlReply } from '../supervision/replies.ts'
import { asStepAnswer, heardByWorkflows, stepHolder } from '../workflows/talk.ts'
import { resolveMentions } from './mentioned.ts'
import { awaitMoreLines, pastedTo } from './paste.ts'
import { type Draft, insertMessage, latestMessage } from './records.ts'

export interface Post extends Omit<Draft, 'kind'> {
  mentions: Mention[]
  /** The rights of the turn that sends it. */
  rights: Rights
  /** The messages that it is the answer to, if it is one. */
  answers: number[]
  /** The author of the message that it replies to without answering it. */
  repliesToAuthor?: string | undefined
  /** Whether more lines may follow at once. */
  pasted?: boolean | undefined
}

export interface Posted {
  message: MessageRow
  woken: number
  warnings: string[]
}

/** Stores a member's message together with its deliveries. */
export async function post(tx: Tx, given: Post): Promise<Posted> {
  const draft = await asStepAnswer(tx, given)
  const { author, conversation, answers } = draft
  const { channel } = conversation
  const isAnswer = answers.length > 0
  const consume = (await asControlReply(tx, draft)) ?? (await asApprovalReply(tx, draft))
  if (consume) {
    const message = await insertMessage(tx, { ...draft, kind: 'answer' })
    return { message, woken: 0, warnings: await consume(tx) }
  }

  const peer = await dmPeer(tx, author, conversation)
  if (peer && isMachinery(peer) && author.kind === 'human') throw readsNoMessages(peer)

  const mentioned = await resolveMentions(tx, draft.mentions, channel)
  const mayFollowUp = author.kind === 'human' && !mentioned.addressed && !isAnswer
  const followUp = mayFollowUp
    ? ((await stepHolder(tx, draft)) ?? (await issueHolder(tx, draft)) ?? (await agentSpokenTo(tx, draft)))
    : undefined
  const askers = (await askersOf(tx, answers)).filter(({ member }) => takesPart(member.id, channel))

  const message = await insertMessage(tx, { ...draft, kind: isAnswer ? 'answer' : 'message' })
  const byTheRules = whoIsWoken({
    author,
    intent: draft.intent,
    rights: draft.rights,
    isAnswer,
    askers,
    mentioned: mentioned.members,
    dmPeer: peer,
    followUp,
    pastedTo: draft.pasted ? await pastedTo(tx, author, conversation) : undefined,
    listeners: await listeners(tx, conversation),
  })
  const wakes = await withinSteps(tx, draft, await heardByWorkflows(tx, draft, byTheRules))
  await createDeliveries(tx, message, conversation, wakes)
  if (draft.pasted) await awaitMoreLines(tx, message, conversation, wakes)
  await recordAnswer(tx, message, answers)
  await captureFromMessage(tx, author, message, wakes)
  return { message, woken: wakes.length, warnings: mentioned.warnings }
}

async function dmPeer(scope: Scope, author: MemberRow, { channel }: Conversation): Promise<MemberRow | undefined> {
  const id = dmPeerId(channel, author.id)
  return id === null ? undefined : getMember(scope, id)
}

const listeningTo = prepared((db, channel: { id: string }) =>
  db
    .selectFrom('memberships')
    .innerJoin('members', 'members.id', 'memberships.member_id')
    .selectAll('members')
    .select('wake')
    .where('channel_id', '=', channel.id)
    .where('wake', 'in', ['all', 'digest']),
)

async function listeners({ db }: Scope, { channel }: Conversation): Promise<Listener[]> {
  return (await listeningTo(db, channel)).map(({ wake, ...member }) => ({ member, policy: wake }))
}

/** The agent that a person is talking to without naming it: the one replied to, or the one that just answered them. */
async function agentSpokenTo(scope: Scope, draft: Post): Promise<MemberRow | undefined> {
  if (draft.repliesToAuthor) {
    const member = await getMember(scope, draft.repliesToAuthor)
    return member.kind === 'agent' && takesPart(member.id, draft.conversation.channel) ? member : undefined
  }
  const last = await latestMessage(scope, placeOf(draft.conversation))
  if (last?.kind !== 'answer' || last.author_kind !== 'agent') return undefined
  if (scope.now - last.created_at >= scope.settings.followUpMinutes * 60_000) return undefined
  const answeredThem = await scope.db
    .selectFrom('deliveries')
    .select('id')
    .where('message_seq', '=', last.seq)
    .where('member_id', '=', draft.author.id)
    .where('cause', '=', 'answer')
    .executeTakeFirst()
  return answeredThem && getMember(scope, last.author_id)
}
