import { prepared } from '../../../store/prepared.ts'
import type { MemberRow } from '../../../store/schema.ts'
import { dmPeerId, placeOf, readsNoMessages, takesPart } from '../channels/conversations.ts'
import { hooks } from '../feature.ts'
import { getMember, isMachinery } from '../members.ts'
import type { Conversation, Post, Posted } from '../message-types.ts'
import { resolveMentions } from '../messages/mentioned.ts'
import { insertMessage, latestMessage } from '../messages/records.ts'
import type { Scope, Tx } from '../scope.ts'
import { askersOf, recordAnswer } from './askers.ts'
import { createDeliveries } from './create.ts'
import { awaitMoreLines, pastedTo } from './paste.ts'
import { findDeliveryOf } from './records.ts'
import { type Listener, whoIsWoken } from './wake-rules.ts'

/** Stores a member's message together with its deliveries. Every message that can wake someone comes this way. */
export async function post(tx: Tx, given: Post): Promise<Posted> {
  let draft = given
  for (const hook of hooks(tx, 'beforePost')) draft = await hook(tx, draft)
  for (const hook of hooks(tx, 'consume')) {
    const consume = await hook(tx, draft)
    if (!consume) continue
    const message = await insertMessage(tx, { ...draft, kind: 'answer' })
    return { message, wakes: [], warnings: await consume(tx) }
  }

  const { author, conversation, answers } = draft
  const isAnswer = answers.length > 0
  const peer = await dmPeer(tx, author, conversation)
  if (peer && isMachinery(peer) && author.kind === 'human') throw readsNoMessages(peer)
  const mentioned = await resolveMentions(tx, draft.mentions, conversation.channel)
  const isUnaddressed = author.kind === 'human' && !mentioned.addressed && !isAnswer
  const audience = {
    author,
    intent: draft.intent,
    rights: draft.rights,
    isAnswer,
    askers: (await askersOf(tx, answers)).filter(({ member }) => takesPart(member.id, conversation.channel)),
    mentioned: mentioned.members,
    dmPeer: peer,
    followUp: isUnaddressed ? await recipientOf(tx, draft) : undefined,
    pastedTo: draft.pasted ? await pastedTo(tx, author, conversation) : undefined,
  }

  const [message, listening] = await Promise.all([
    insertMessage(tx, { kind: isAnswer ? 'answer' : 'message', ...draft }),
    listeners(tx, conversation),
  ])
  let wakes = whoIsWoken({ listeners: listening, ...audience })
  for (const hook of hooks(tx, 'adjustWakes')) wakes = await hook(tx, draft, wakes)
  await createDeliveries(tx, message, conversation, wakes)
  if (draft.pasted) await awaitMoreLines(tx, message, conversation, wakes)
  await recordAnswer(tx, message, answers)
  return { message, wakes, warnings: mentioned.warnings }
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

/** Whom a person is talking to without naming anyone: whom a feature suggests, or the agent that they reply or go on to. */
async function recipientOf(scope: Scope, draft: Post): Promise<MemberRow | undefined> {
  for (const hook of hooks(scope, 'suggestRecipient')) {
    const suggested = await hook(scope, draft)
    if (suggested) return suggested
  }
  if (draft.repliesToAuthor) {
    const member = await getMember(scope, draft.repliesToAuthor)
    return member.kind === 'agent' && takesPart(member.id, draft.conversation.channel) ? member : undefined
  }
  const last = await latestMessage(scope, placeOf(draft.conversation))
  if (last?.kind !== 'answer' || last.author_kind !== 'agent') return undefined
  if (scope.now - last.created_at >= scope.settings.followUpMinutes * 60_000) return undefined
  const delivery = await findDeliveryOf(scope, last.seq, draft.author.id)
  return delivery?.cause === 'answer' ? getMember(scope, last.author_id) : undefined
}
