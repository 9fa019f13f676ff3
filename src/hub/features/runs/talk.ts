import { explain, hasCode } from '../../../protocol/core/errors.ts'
import { prepared } from '../../../store/prepared.ts'
import type { MemberRow } from '../../../store/schema.ts'
import { getMember, isPerson } from '../../core/members.ts'
import type { Post, Posted, Wake } from '../../core/message-types.ts'
import type { Scope, Tx } from '../../core/scope.ts'
import { agentsOf } from '../workflows/availability.ts'
import type { WorkflowRow } from '../workflows/tables.ts'
import { stepsIn } from '../workflows/talk.ts'
import { progressOf } from './records.ts'
import { resume } from './resume.ts'
import { assertRevisable, dropUnheard, reviseWith } from './revise.ts'

// Where runs meet the rules of ordinary talk.

const runsInThread = prepared((db, { thread }: { thread: number }) =>
  db.selectFrom('workflows').selectAll().where('thread_id', '=', thread).where('kind', '=', 'run'),
)

/** The run whose thread this is, unless it is cancelled. */
async function runIn({ db }: Scope, thread: number | null): Promise<WorkflowRow | undefined> {
  const [run] = thread === null ? [] : await runsInThread(db, { thread })
  return run?.activity === 'ended' && progressOf(run).status !== 'completed' ? undefined : run
}

/** A person's unaddressed message in a completed run's thread is a change request. */
export async function completedRun(scope: Scope, { author, conversation, intent }: Post) {
  const run = isPerson(author) && intent !== 'fyi' ? await runIn(scope, conversation.thread) : undefined
  return run?.activity === 'ended' ? getMember(scope, run.member_id) : undefined
}

/** A run's agents work only in its steps. What a person tells one at any other time goes to the run, for the next. */
export async function throughRun(scope: Scope, { author, conversation }: Post, wakes: Wake[]): Promise<Wake[]> {
  const mayBeForRun = isPerson(author) ? wakes.length > 0 : wakes.some(({ member }) => member.kind === 'service')
  const run = mayBeForRun ? await runIn(scope, conversation.thread) : undefined
  if (!run) return wakes
  const isCompleted = run.activity === 'ended'
  if (!isPerson(author)) return isCompleted ? wakes.filter(({ member }) => member.id !== run.member_id) : wakes
  const agents = await agentsOf(scope, run)
  const steerable = (await stepsIn(scope, conversation)).filter((step) => step.steerable)
  const isForRun = ({ member, cause, intent }: Wake) => {
    const isMeant = ({ member_id }: { member_id: string }) => member_id === member.id
    // A completed run has given its agents back, and an `fyi` asks nothing of it.
    if (isCompleted && intent === 'fyi') return false
    return cause !== 'answer' && (isMeant(run) || (agents.some(isMeant) && !steerable.some(isMeant)))
  }
  const first = wakes.find(isForRun)
  const others = wakes.filter((wake) => !isForRun(wake) && !(isCompleted && wake.member.id === run.member_id))
  return first ? [...others, { ...first, member: await getMember(scope, run.member_id) }] : others
}

/** A blocked or completed run is waiting for a person, so an owner's word in its thread sets it going, if it can go on. */
export async function goOnAtWord(tx: Tx, author: MemberRow, _input: unknown, posted: Posted): Promise<Posted> {
  const services = posted.wakes.filter(({ member }) => member.kind === 'service').map(({ member }) => member.id)
  const run = services.length > 0 ? await runIn(tx, posted.message.thread_id) : undefined
  if (!run || !services.includes(run.member_id)) return posted
  if (run.activity === 'ended') return reviseAtWord(tx, run, author, posted)
  if (author.role === 'owner' && run.activity === 'resting' && progressOf(run).status === 'blocked') {
    await resume(tx, run, {}).catch(conflictIn)
  }
  return posted
}

async function reviseAtWord(tx: Tx, run: WorkflowRow, author: MemberRow, posted: Posted): Promise<Posted> {
  const obstacle =
    author.role === 'owner'
      ? await assertRevisable(tx, run).catch(conflictIn)
      : `The run ${run.id} is completed, and only an owner can set it going again. Ask one to write here.`
  if (!obstacle) {
    await reviseWith(tx, run, posted.message)
    return posted
  }
  await dropUnheard(tx, run, 'the run could not take it up')
  const wakes = posted.wakes.filter(({ member }) => member.id !== run.member_id)
  return { ...posted, wakes, warnings: [...posted.warnings, obstacle] }
}

function conflictIn(error: unknown): string {
  if (hasCode(error, 'conflict')) return explain(error)
  throw error
}
