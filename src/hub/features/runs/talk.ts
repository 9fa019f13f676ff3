import { hasCode } from '../../../protocol/core/errors.ts'
import type { MemberRow } from '../../../store/schema.ts'
import { getMember, isPerson } from '../../core/members.ts'
import type { Post, Posted, Wake } from '../../core/message-types.ts'
import type { Scope, Tx } from '../../core/scope.ts'
import { agentsOf } from '../workflows/availability.ts'
import { stepsIn, workflowIn } from '../workflows/talk.ts'
import { progressOf } from './records.ts'
import { resume } from './resume.ts'
// Where runs meet the rules of ordinary talk.

/** A run's agents work only in its steps. What a person tells one at any other time goes to the run, for the next. */
export async function throughRun(scope: Scope, { author, conversation }: Post, wakes: Wake[]): Promise<Wake[]> {
  const run = wakes.length > 0 && isPerson(author) ? await workflowIn(scope, conversation) : undefined
  if (run?.kind !== 'run') return wakes
  const agents = await agentsOf(scope, run)
  const steerable = (await stepsIn(scope, conversation)).filter((step) => step.steerable)
  const isForRun = ({ member, cause }: Wake) => {
    const isMeant = ({ member_id }: { member_id: string }) => member_id === member.id
    return cause !== 'answer' && (isMeant(run) || (agents.some(isMeant) && !steerable.some(isMeant)))
  }
  const first = wakes.find(isForRun)
  if (!first) return wakes
  return [...wakes.filter((wake) => !isForRun(wake)), { ...first, member: await getMember(scope, run.member_id) }]
}

/** A blocked run is waiting for a person, so an owner's word in its thread sets it going, where it can go on. */
export async function resumeOnWord(tx: Tx, author: MemberRow, _input: unknown, posted: Posted): Promise<Posted> {
  const services = posted.wakes.filter(({ member }) => member.kind === 'service').map(({ member }) => member.id)
  if (author.role !== 'owner' || services.length === 0) return posted
  const run = await workflowIn(tx, { thread: posted.message.thread_id })
  const isBlocked = run?.kind === 'run' && run.activity === 'resting' && progressOf(run).status === 'blocked'
  if (!isBlocked || !services.includes(run.member_id)) return posted
  await resume(tx, run, {}).catch((error: unknown) => {
    if (!hasCode(error, 'conflict')) throw error
  })
  return posted
}
