import { objectIn } from '../../protocol/json-answer.ts'
import type { Message } from '../../protocol/records.ts'
import { clip, storable } from '../../protocol/text.ts'
import type { MemberRow } from '../../store/schema.ts'
import { type Conversation, placeOf, samePlace } from '../channels/conversations.ts'
import type { Wake } from '../deliveries/wake-rules.ts'
import { messageId } from '../ids.ts'
import { getMember } from '../members/directory.ts'
import type { Post } from '../messages/post.ts'
import { resumeOnWord } from '../runs/resume.ts'
import type { Scope, Tx } from '../scope.ts'
import { alertDriver } from './records.ts'
import { openSteps } from './steps.ts'

// Where workflows meet the rules of ordinary talk.

const HEADLINE_CHARACTERS = 4000

async function stepsIn(scope: Scope, conversation: Conversation) {
  const steps = await openSteps(scope).where('channel_id', '=', conversation.channel.id).execute()
  const here = steps.filter((step) => samePlace(step, placeOf(conversation)))
  return here.sort((a, b) => b.message_seq - a.message_seq)
}

/** Keeps an answer for the step that its author holds there. Of an answer in JSON, people are shown the headline. */
export async function asStepAnswer(tx: Tx, draft: Post): Promise<Post> {
  if (draft.answers.length === 0 || draft.author.kind !== 'agent') return draft
  const step = (await stepsIn(tx, draft.conversation)).find(({ member_id }) => member_id === draft.author.id)
  if (!step) return draft
  await tx.db.updateTable('steps').set({ answer: draft.text }).where('message_seq', '=', step.message_seq).execute()
  if (step.headline === null) return draft
  const headline = objectIn(draft.text)?.[step.headline]
  const text =
    typeof headline === 'string' && headline.trim() ? storable(clip(headline, HEADLINE_CHARACTERS)) : draft.text
  return { ...draft, text, mentions: [] }
}

/** Who a person's unaddressed message is for: whoever holds a steerable step there, else the workflow of that thread. */
export async function stepHolder(tx: Tx, { author, conversation }: Post): Promise<MemberRow | undefined> {
  if (author.role === 'guest') return undefined
  const step = (await stepsIn(tx, conversation)).find(({ steerable }) => steerable)
  if (step) return getMember(tx, step.member_id)
  const workflow = await workflowIn(tx, conversation)
  return workflow && getMember(tx, workflow.member_id)
}

async function workflowIn({ db }: Scope, { thread }: Conversation) {
  if (thread === null) return undefined
  const inThread = db.selectFrom('workflows').selectAll().where('thread_id', '=', thread)
  return inThread.where('activity', '!=', 'ended').executeTakeFirst()
}

/**
 * The wakes that stand. A workflow reads its steps' answers from the steps, and in its own thread it listens to the
 * team's people only: a guest or an agent could otherwise have the worker write on their behalf.
 */
export async function heardByWorkflows(tx: Tx, { author, conversation }: Post, wakes: Wake[]): Promise<Wake[]> {
  if (!wakes.some(({ member }) => member.kind === 'service')) return wakes
  const own = await workflowIn(tx, conversation)
  const askers = await openSteps(tx)
    .innerJoin('workflows', 'workflows.id', 'steps.workflow_id')
    .clearSelect()
    .select('workflows.member_id')
    .where('steps.channel_id', '=', conversation.channel.id)
    .execute()
  const mayBeHeard = author.kind === 'human' && author.role !== 'guest'
  const standing = wakes.filter(({ member, cause }) => {
    if (member.id === own?.member_id) return mayBeHeard
    return cause !== 'answer' || !askers.some(({ member_id }) => member_id === member.id)
  })
  if (own && standing.some(({ member }) => member.id === own.member_id)) {
    if (own.activity === 'active') await alertDriver(tx, own)
    else if (own.kind === 'run' && author.role === 'owner') await resumeOnWord(tx, own)
  }
  return standing
}

/** A message as its agent is given it: a step comes with its brief. */
export async function withBrief({ db }: Scope, message: Message): Promise<Message> {
  if (message.authorKind !== 'service') return message
  const seq = messageId.parse(message.id)
  const step = await db.selectFrom('steps').select('brief').where('message_seq', '=', seq).executeTakeFirst()
  return step?.brief ? { ...message, details: step.brief } : message
}
