import { isoTime } from '../../../lib/time.ts'
import type { Expert } from '../../../protocol/features/experts/index.ts'
import type { MemberRow } from '../../../store/schema.ts'
import { holdOn } from '../../core/deliveries/holds.ts'
import { findPlaced, RUNNING } from '../../core/hosts/agents.ts'
import { messageId, threadId } from '../../core/ids.ts'
import { getMember, viewMember } from '../../core/members.ts'
import type { Scope } from '../../core/scope.ts'
import { runningTurn } from '../../core/turns/records.ts'
import { selectDecisions } from '../decisions/records.ts'
import { bestFirst, type Candidate, weighed } from './ranking.ts'

export interface Ranked extends Expert, Candidate {
  member: MemberRow
}

/** Subscribers in the order in which they are asked, then others who wrote decisions. Standing is never stored. */
export async function expertsOn(scope: Scope, tags: string[]): Promise<Ranked[]> {
  const subscriptions = await scope.db.selectFrom('subscriptions').selectAll().where('tag', 'in', tags).execute()
  const decisions = await decisionsUnder(scope, tags)
  const ids = new Set([...subscriptions.map((row) => row.member_id), ...decisions.map((row) => row.author_id)])

  const experts: Ranked[] = []
  for (const id of ids) {
    const member = await getMember(scope, id)
    if (member.archived_at !== null || member.role === 'guest') continue
    const own = subscriptions.filter((row) => row.member_id === id)
    const evidence = decisions.filter((row) => row.author_id === id).map(toEvidence)
    experts.push({
      member,
      name: member.name,
      standing: evidence.filter(({ status }) => status === 'stands').length,
      subscribed: own.length > 0,
      availability: await availabilityOf(scope, member),
      evidence,
      askedSeq: Math.max(0, ...own.map((row) => row.asked_seq)),
    })
  }
  return experts.sort((a, b) => Number(b.subscribed) - Number(a.subscribed) || bestFirst(a, b))
}

/** What was decided in a DM is no evidence: the team cannot read it. */
async function decisionsUnder(scope: Scope, tags: string[]) {
  const rows = await selectDecisions(scope)
    .clearSelect()
    .selectAll('decisions')
    .select(['threads.title', 'messages.author_id', 'decider.name as decider', 'decider.role as decider_role'])
    .where('decisions.thread_id', 'in', scope.db.selectFrom('thread_tags').select('thread_id').where('tag', 'in', tags))
    .where('channels.name', 'is not', null)
    .orderBy('decisions.thread_id', 'desc')
    .execute()
  return weighed(rows)
}

function toEvidence(row: Awaited<ReturnType<typeof decisionsUnder>>[number]): Expert['evidence'][number] {
  return {
    threadId: threadId.format(row.thread_id),
    messageId: messageId.format(row.message_seq),
    title: row.title,
    decidedBy: row.decider,
    decidedAt: isoTime(row.decided_at),
    status: row.status,
  }
}

async function availabilityOf(scope: Scope, member: MemberRow): Promise<Expert['availability']> {
  if (member.kind === 'human') return 'human'
  const agent = await findPlaced(scope, member.id)
  if (agent && (!RUNNING.includes(agent.state) || holdOn(scope, agent))) return 'unavailable'
  if ((await viewMember(scope, member.id)).presence !== 'live') return 'dormant'
  return agent?.handing_off || (await runningTurn(scope, member.id)) ? 'busy' : 'idle'
}
