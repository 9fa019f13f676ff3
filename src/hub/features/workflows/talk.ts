import { objectIn } from '../../../lib/json-answer.ts'
import { clip, storable } from '../../../lib/text.ts'
import type { Message } from '../../../protocol/core/records.ts'
import { maskSecrets } from '../../../protocol/core/secrets.ts'
import type { Claimed } from '../../../protocol/hosting.ts'
import { prepared } from '../../../store/prepared.ts'
import type { MemberRow } from '../../../store/schema.ts'
import { placeOf, samePlace } from '../../core/channels/conversations.ts'
import { messageId } from '../../core/ids.ts'
import { getMember, isPerson } from '../../core/members.ts'
import type { Conversation, Post, Wake } from '../../core/message-types.ts'
import type { Scope, Tx } from '../../core/scope.ts'
import { alertDriver } from './records.ts'

// Where workflows meet the rules of ordinary talk.

const HEADLINE_CHARACTERS = 4000

const stepsInChannel = prepared((db, { channelId }: { channelId: string }) =>
  db
    .selectFrom('steps')
    .innerJoin('workflows', 'workflows.id', 'steps.workflow_id')
    .select(['steps.member_id', 'steps.channel_id', 'steps.thread_id', 'message_seq', 'steerable', 'headline'])
    .select('workflows.member_id as asker_id')
    .where('outcome', 'is', null)
    .where('steps.channel_id', '=', channelId),
)

const unendedInThread = prepared((db, { thread }: { thread: number }) =>
  db.selectFrom('workflows').selectAll().where('thread_id', '=', thread).where('activity', '!=', 'ended'),
)

/** The open steps in a conversation, newest first. */
export async function stepsIn({ db }: Scope, conversation: Conversation) {
  const steps = await stepsInChannel(db, { channelId: conversation.channel.id })
  const here = steps.filter((step) => samePlace(step, placeOf(conversation)))
  return here.sort((a, b) => b.message_seq - a.message_seq)
}

/** Keeps an answer for the step that its author holds there. Of an answer in JSON, people are shown the headline. */
export async function asStepAnswer(tx: Tx, draft: Post): Promise<Post> {
  if (draft.answers.length === 0 || draft.author.kind !== 'agent') return draft
  const step = (await stepsIn(tx, draft.conversation)).find(({ member_id }) => member_id === draft.author.id)
  if (!step) return draft
  await tx.db
    .updateTable('steps')
    .set({ answer: maskSecrets(draft.text) })
    .where('message_seq', '=', step.message_seq)
    .execute()
  if (step.headline === null) return { ...draft, routine: true }
  const headline = objectIn(draft.text)?.[step.headline]
  const text =
    typeof headline === 'string' && headline.trim() ? storable(clip(headline, HEADLINE_CHARACTERS)) : draft.text
  return { ...draft, text, mentions: [], routine: true }
}

/** Who a person's unaddressed message is for: whoever holds a steerable step there, else the workflow of that thread. */
export async function stepHolder(scope: Scope, { author, conversation }: Post): Promise<MemberRow | undefined> {
  if (author.role === 'guest') return undefined
  const step = (await stepsIn(scope, conversation)).find(({ steerable }) => steerable)
  if (step) return getMember(scope, step.member_id)
  const workflow = await workflowIn(scope, conversation)
  return workflow && getMember(scope, workflow.member_id)
}

export async function workflowIn({ db }: Scope, { thread }: Pick<Conversation, 'thread'>) {
  return thread === null ? undefined : (await unendedInThread(db, { thread }))[0]
}

/**
 * The wakes that stand. A workflow reads its steps' answers from the steps, and in its own thread it listens to the
 * team's people only: a guest or an agent could otherwise have the worker write on their behalf.
 */
export async function heardByWorkflows(tx: Tx, { author, conversation }: Post, given: Wake[]): Promise<Wake[]> {
  if (!given.some(({ member }) => member.kind === 'service')) return given
  const own = await workflowIn(tx, conversation)
  const steps = await stepsIn(tx, conversation)
  const wakes = given.filter(({ member, cause }) => {
    if (member.id === own?.member_id) return isPerson(author)
    return cause !== 'answer' || !steps.some(({ asker_id }) => asker_id === member.id)
  })
  if (own?.activity === 'active' && wakes.some(({ member }) => member.id === own.member_id)) await alertDriver(tx, own)
  return wakes
}

/** A step reaches its agent with its brief, which people are not shown. */
export async function withBriefs({ db }: Scope, _agent: MemberRow, claimed: Claimed): Promise<Claimed> {
  const withBrief = async (message: Message) => {
    if (message.authorKind !== 'service') return message
    const seq = messageId.parse(message.id)
    const step = await db.selectFrom('steps').select('brief').where('message_seq', '=', seq).executeTakeFirst()
    return step?.brief ? { ...message, details: step.brief } : message
  }
  const deliveries = claimed.deliveries.map(async (one) => ({ ...one, message: await withBrief(one.message) }))
  return { ...claimed, deliveries: await Promise.all(deliveries) }
}
