import type { AgentRow, MemberRow } from '../../../store/schema.ts'
import { findPlaced, RUNNING } from '../../core/hosts/agents.ts'
import type { Scope } from '../../core/scope.ts'
import { runningTurn } from '../../core/turns/records.ts'
import type { WorkflowAgentRow, WorkflowRow } from './tables.ts'

type Borrower = Pick<WorkflowRow, 'id' | 'host_id'>

export function engagementsOf({ db }: Scope, memberId: string): Promise<WorkflowAgentRow[]> {
  return db.selectFrom('workflow_agents').selectAll().where('member_id', '=', memberId).execute()
}

export function agentsOf({ db }: Scope, workflow: WorkflowRow): Promise<WorkflowAgentRow[]> {
  return db.selectFrom('workflow_agents').selectAll().where('workflow_id', '=', workflow.id).execute()
}

/** The workflow that a member is working for now. */
export async function engagementOf(scope: Scope, memberId: string): Promise<WorkflowAgentRow | undefined> {
  return (await engagementsOf(scope, memberId)).find(({ engaged }) => engaged)
}

/** What borrowed agents were before, and will be again. */
export async function formerPlaces({ db }: Scope): Promise<AgentRow[]> {
  const lent = await db.selectFrom('workflow_agents').select('former').where('engaged', '=', 1).execute()
  return lent.flatMap(({ former }) => (JSON.parse(former ?? 'null') as AgentRow | null) ?? [])
}

/** Why this member cannot work for a workflow now, if that is so. */
export async function whyUnavailable(scope: Scope, workflow: Borrower, member: MemberRow): Promise<string | undefined> {
  const agent = await findPlaced(scope, member.id)
  if (!agent) return `${member.name} is not a spawned agent.`
  const engagement = await engagementOf(scope, member.id)
  const isOurs = engagement?.workflow_id === workflow.id
  if (engagement && !isOurs) return `${member.name} is working for ${engagement.workflow_id}.`
  if (agent.handing_off && !isOurs) return `${member.name} is in the middle of a handoff.`
  if (!RUNNING.includes(agent.state)) return undefined
  if (agent.terminal) return `${member.name} is in a terminal.`
  if (agent.host_id !== workflow.host_id) return `${member.name} is running on another runner.`
  return !isOurs && (await runningTurn(scope, member.id)) ? `${member.name} is in the middle of a turn.` : undefined
}
