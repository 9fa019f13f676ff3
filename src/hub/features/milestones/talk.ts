import type { Claimed } from '../../../protocol/hosting.ts'
import type { MemberRow } from '../../../store/schema.ts'
import { placeOf, samePlace } from '../../core/channels/conversations.ts'
import { findMember } from '../../core/members.ts'
import type { Conversation, Post, Wake } from '../../core/message-types.ts'
import type { Scope } from '../../core/scope.ts'
import { boardOf, unendedMilestones } from './records.ts'

// Where milestones meet the rules of ordinary talk. Names are looked at first, so that other talk costs no query.

const ISSUE_CHANNEL = /-issue-\d+$/
const MILESTONE_AGENT = /-(lead(-\d+)?|(worker|reviewer)-\d+)$/

/** Who a person's unaddressed message in an issue's channel is for, while no agent has a step there. */
export async function issueHolder(scope: Scope, { author, conversation }: Post): Promise<MemberRow | undefined> {
  const name = conversation.channel.name?.toLowerCase() ?? ''
  if (author.role === 'guest' || conversation.thread !== null || !ISSUE_CHANNEL.test(name)) return undefined
  const issues = (await unendedMilestones(scope)).flatMap((row) => boardOf(row).issues)
  const holder = issues.find(({ channel }) => channel?.toLowerCase() === name)?.holder
  return holder ? findMember(scope, holder) : undefined
}

/**
 * A milestone's agents write only within a step that may. At any other time a task is a question, so that no code is
 * written before its plan is accepted, or behind the back of a review.
 */
export async function withinSteps(scope: Scope, { conversation }: Post, wakes: Wake[]): Promise<Wake[]> {
  const kept: Wake[] = []
  for (const wake of wakes) {
    const mayConcernOne = wake.rights === 'write' && MILESTONE_AGENT.test(wake.member.name)
    const isHeld = mayConcernOne && (await mayOnlyRead(scope, wake.member.id, conversation))
    kept.push(isHeld ? { ...wake, rights: 'read', intent: wake.intent === 'task' ? 'question' : wake.intent } : wake)
  }
  return kept
}

async function mayOnlyRead({ db }: Scope, memberId: string, conversation: Conversation): Promise<boolean> {
  const engagement = await db
    .selectFrom('workflow_agents')
    .innerJoin('workflows', 'workflows.id', 'workflow_agents.workflow_id')
    .select('workflows.id')
    .where('workflow_agents.member_id', '=', memberId)
    .where('workflows.activity', '!=', 'ended')
    // What a worker is told during a pause waits for it. Only the lead is its own again meanwhile.
    .where((eb) => eb.or([eb('engaged', '=', 1), eb('borrowed', '=', 0)]))
    .where('kind', '=', 'milestone')
    .executeTakeFirst()
  if (!engagement) return false
  const writing = await db
    .selectFrom('steps')
    .innerJoin('deliveries', 'deliveries.message_seq', 'steps.message_seq')
    .select(['steps.channel_id', 'steps.thread_id'])
    .where('steps.member_id', '=', memberId)
    .where('outcome', 'is', null)
    .where('deliveries.rights', '=', 'write')
    .execute()
  return !writing.some((step) => samePlace(step, placeOf(conversation)))
}

/** A step's brief stands alone. What the milestone has told other agents in that channel is not for this one. */
export async function withoutOthersSteps(_scope: Scope, _agent: MemberRow, claimed: Claimed): Promise<Claimed> {
  const step = claimed.deliveries.find(
    ({ message }) => message.authorKind === 'service' && message.author.endsWith('-milestone'),
  )
  if (!step) return claimed
  return { ...claimed, context: claimed.context.filter(({ author }) => author !== step.message.author) }
}
