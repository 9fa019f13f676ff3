import type { MemberRow } from '../../store/schema.ts'
import type { HireRow, WorkflowRow } from '../../store/tables/runs.ts'
import { findPlaced, RUNNING } from '../agents/records.ts'
import type { Scope } from '../scope.ts'
import { runningTurn } from '../turns/records.ts'

type Borrower = Pick<WorkflowRow, 'id' | 'host_id'>

export function hiresOf({ db }: Scope, memberId: string): Promise<HireRow[]> {
  return db.selectFrom('hires').selectAll().where('member_id', '=', memberId).execute()
}

/** Why this member cannot work for a workflow now, if that is so. */
export async function whyUnavailable(scope: Scope, workflow: Borrower, member: MemberRow): Promise<string | undefined> {
  const agent = await findPlaced(scope, member.id)
  if (!agent) return `${member.name} is not a spawned agent.`
  const engagement = (await hiresOf(scope, member.id)).find(({ engaged }) => engaged)
  const isOurs = engagement?.workflow_id === workflow.id
  if (engagement && !isOurs) return `${member.name} is working for ${engagement.workflow_id}.`
  if (agent.handing_off && !isOurs) return `${member.name} is in the middle of a handoff.`
  if (!RUNNING.includes(agent.state)) return undefined
  if (agent.terminal) return `${member.name} is in a terminal.`
  if (agent.host_id !== workflow.host_id) return `${member.name} is running on another runner.`
  return !isOurs && (await runningTurn(scope, member.id)) ? `${member.name} is in the middle of a turn.` : undefined
}
