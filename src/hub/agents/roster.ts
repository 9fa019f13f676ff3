import { sql } from 'kysely'
import type { Agent, AgentSpec } from '../../protocol/agent.ts'
import { BullpenError } from '../../protocol/errors.ts'
import type { AgentRow, MemberRow } from '../../store/schema.ts'
import { TEAM } from '../audience.ts'
import { OPEN } from '../deliveries/life.ts'
import { dropLease } from '../hosts/leases.ts'
import type { Scope, Tx } from '../scope.ts'
import { selectStanding } from '../turns/standing.ts'

/** The states in which an agent's runner keeps it alive. */
export const RUNNING: readonly AgentRow['state'][] = ['starting', 'ready']

export function findAgent({ db }: Scope, memberId: string): Promise<AgentRow | undefined> {
  return db.selectFrom('agents').selectAll().where('member_id', '=', memberId).executeTakeFirst()
}

export function specOf(agent: Pick<AgentRow, 'spec'>): AgentSpec {
  return JSON.parse(agent.spec) as AgentSpec
}

export async function updateAgent(tx: Tx, memberId: string, changes: Partial<AgentRow>): Promise<void> {
  const { numUpdatedRows } = await tx.db
    .updateTable('agents')
    .set(changes)
    .where('member_id', '=', memberId)
    .executeTakeFirstOrThrow()
  if (numUpdatedRows > 0n) tx.emit({ type: 'agent.changed', memberId }, TEAM)
}

/** Takes an agent off its host until it is spawned again. With an error, it has failed rather than been stopped. */
export async function standDown(tx: Tx, member: MemberRow, error?: string): Promise<void> {
  await updateAgent(tx, member.id, { state: error ? 'failed' : 'stopped', error: error ?? null, pid: null })
  await dropLease(tx, member)
}

function selectAgents(scope: Scope) {
  const inbox = sql<number>`(select count(*) from deliveries where member_id = members.id and state in (${sql.join(OPEN)}))`
  return selectStanding(scope)
    .selectAll('agents')
    .select(['members.id', 'members.name', inbox.as('inbox')])
    .where('agents.member_id', 'is not', null)
    .where('members.archived_at', 'is', null)
    .orderBy('members.name')
    .$narrowType<{ spec: string; state: AgentRow['state'] }>()
}

type Joined = Awaited<ReturnType<ReturnType<typeof selectAgents>['execute']>>[number]

function statusOf(row: Joined, now: number): Pick<Agent, 'status' | 'detail'> {
  if (row.state === 'stopped' || row.state === 'failed') return { status: row.state, detail: row.error }
  if ((row.live_until ?? 0) <= now) return { status: 'dormant', detail: 'no live runner holds it' }
  if (row.state === 'starting') return { status: 'starting', detail: row.error }
  if (row.approval) return { status: 'waiting', detail: `approval ${row.approval}` }
  return { status: row.running_turn === null ? 'idle' : 'working', detail: null }
}

/** Leaves out the environment and MCP servers of the spec, which can hold secrets. */
function toAgent(row: Joined, now: number): Agent {
  const { harness, cwd, model = null } = specOf(row)
  const { id, name, branch, permissions, session_id: sessionId, inbox } = row
  const status = statusOf(row, now)
  const pid = status.status === 'dormant' ? null : row.pid
  return { id, name, harness, ...status, cwd, branch, model, permissions, sessionId, pid, inbox }
}

export async function listAgents(scope: Scope): Promise<Agent[]> {
  return (await selectAgents(scope).execute()).map((row) => toAgent(row, scope.now))
}

export async function viewAgent(scope: Scope, member: MemberRow): Promise<Agent> {
  const row = await selectAgents(scope).where('members.id', '=', member.id).executeTakeFirst()
  if (row) return toAgent(row, scope.now)
  throw new BullpenError('not_found', `${member.name} is not a spawned agent.`, '`bullpen list` shows those that are.')
}
