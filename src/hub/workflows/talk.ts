import { objectIn } from '../../lib/json-answer.ts'
import { clip, storable } from '../../lib/text.ts'
import type { Message } from '../../protocol/core/records.ts'
import { prepared } from '../../store/prepared.ts'
import type { MemberRow } from '../../store/schema.ts'
import type { WorkflowRow } from '../../store/tables/runs.ts'
import { type Conversation, placeOf, samePlace } from '../channels/conversations.ts'
import type { Wake } from '../deliveries/wake-rules.ts'
import { messageId } from '../ids.ts'
import { getMember } from '../members/directory.ts'
import type { Post } from '../messages/post.ts'
import { resumeOnWord } from '../runs/resume.ts'
import type { Scope, Tx } from '../scope.ts'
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
async function stepsIn({ db }: Scope, conversation: Conversation) {
  const steps = await stepsInChannel(db, { channelId: conversation.channel.id })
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
  return thread === null ? undefined : (await unendedInThread(db, { thread }))[0]
}

/**
 * The wakes that stand. A workflow reads its steps' answers from the steps, and in its own thread it listens to the
 * team's people only: a guest or an agent could otherwise have the worker write on their behalf.
 */
export async function heardByWorkflows(tx: Tx, { author, conversation }: Post, given: Wake[]): Promise<Wake[]> {
  const isPerson = author.kind === 'human' && author.role !== 'guest'
  const mayConcernOne = given.some(
    ({ member }) => member.kind === 'service' || (isPerson && conversation.thread !== null),
  )
  if (!mayConcernOne) return given
  const own = await workflowIn(tx, conversation)
  const steps = await stepsIn(tx, conversation)
  const steerable = steps.filter((step) => step.steerable).map(({ member_id }) => member_id)
  const wakes = own?.kind === 'run' && isPerson ? await throughRun(tx, own, steerable, given) : given
  const standing = wakes.filter(({ member, cause }) => {
    if (member.id === own?.member_id) return isPerson
    return cause !== 'answer' || !steps.some(({ asker_id }) => asker_id === member.id)
  })
  if (own && standing.some(({ member }) => member.id === own.member_id)) {
    if (own.activity === 'active') await alertDriver(tx, own)
    else if (own.kind === 'run' && author.role === 'owner') await resumeOnWord(tx, own)
  }
  return standing
}

/** A run's agents work only in its steps. What a person tells one at any other time goes to the run, for the next. */
async function throughRun(scope: Scope, run: WorkflowRow, steerable: string[], wakes: Wake[]): Promise<Wake[]> {
  const hires = await scope.db.selectFrom('hires').select('member_id').where('workflow_id', '=', run.id).execute()
  const isForRun = ({ member, cause }: Wake) =>
    cause !== 'answer' &&
    (member.id === run.member_id ||
      (hires.some(({ member_id }) => member_id === member.id) && !steerable.includes(member.id)))
  const first = wakes.find(isForRun)
  if (!first) return wakes
  return [...wakes.filter((wake) => !isForRun(wake)), { ...first, member: await getMember(scope, run.member_id) }]
}

/** A message as its agent is given it: a step comes with its brief. */
export async function withBrief({ db }: Scope, message: Message): Promise<Message> {
  if (message.authorKind !== 'service') return message
  const seq = messageId.parse(message.id)
  const step = await db.selectFrom('steps').select('brief').where('message_seq', '=', seq).executeTakeFirst()
  return step?.brief ? { ...message, details: step.brief } : message
}
