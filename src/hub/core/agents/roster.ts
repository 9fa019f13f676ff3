import { sql } from 'kysely'
import { count } from '../../../lib/text.ts'
import type { Agent } from '../../../protocol/core/agent.ts'
import type { AgentRow, MemberRow } from '../../../store/schema.ts'
import { quietEnd } from '../deliveries/holds.ts'
import { OPEN } from '../deliveries/life.ts'
import { statusColumn } from '../feature.ts'
import { isAttended, specOf, updateAgent } from '../hosts/agents.ts'
import { runningTurnOf, selectMemberStatus } from '../hosts/status.ts'
import { terminalKindOf } from '../hosts/terminals.ts'
import type { Scope, Tx } from '../scope.ts'
import { offerSlots } from '../turns/queue.ts'
import { dropLease } from './leases.ts'
import { notSpawned } from './refusals.ts'

/** Takes an agent off its host until it is spawned again. With an error, it has failed rather than been stopped. */
export async function standDown(tx: Tx, member: MemberRow, error?: string): Promise<void> {
  await updateAgent(tx, member.id, {
    state: error ? 'failed' : 'stopped',
    error: error ?? null,
    pid: null,
    ticket: null,
  })
  await dropLease(tx, member)
  await offerSlots(tx)
}

const haltedTurn = sql<number | null>`(select turn_id from halts where turn_id = ${runningTurnOf})`

function selectAgents(scope: Scope) {
  const inbox = sql<number>`(select count(*) from deliveries where member_id = members.id and state in (${sql.join(OPEN)}))`
  return selectMemberStatus(scope)
    .leftJoin('members as spawner', 'spawner.id', 'agents.spawner_id')
    .selectAll('agents')
    .select(['members.id', 'members.name', 'hosts.capabilities', 'spawner.name as spawned_by', inbox.as('inbox')])
    .select([statusColumn(scope, 'heldBy').as('held_by'), statusColumn(scope, 'pausedFor').as('paused_for')])
    .select(haltedTurn.as('halted'))
    .where('agents.member_id', 'is not', null)
    .where('members.archived_at', 'is', null)
    .orderBy('members.name')
    .$narrowType<{ spec: string; state: AgentRow['state'] }>()
}

type Joined = Awaited<ReturnType<ReturnType<typeof selectAgents>['execute']>>[number]

function statusOf(row: Joined, scope: Scope): Pick<Agent, 'status' | 'detail'> {
  if (row.state === 'stopped' || row.state === 'failed') return { status: row.state, detail: row.error }
  if ((row.live_until ?? 0) <= scope.now) return { status: 'dormant', detail: 'no live runner holds it' }
  if (row.state === 'starting') return { status: 'starting', detail: row.error }
  if (row.halted !== null) return { status: 'working', detail: 'its turn is being interrupted' }
  if (row.waits_for) return { status: 'waiting', detail: row.waits_for }
  const terminal = row.capabilities === null ? undefined : terminalKindOf({ capabilities: row.capabilities })
  if (isAttended(terminal)) return { status: row.running_turn === null ? 'idle' : 'working', detail: null }
  if (row.running_turn !== null) return { status: 'working', detail: row.paused ? 'it pauses after this turn' : null }
  if (row.state === 'compacting') return { status: 'compacting', detail: null }
  if (row.paused) return { status: 'paused', detail: row.paused_for }
  if (row.held_by) return { status: 'held', detail: `held by a ${row.held_by}` }
  if (row.ticket !== null) {
    return {
      status: 'queued',
      detail: `the cap of ${count(scope.settings.maxConcurrentTurns, 'concurrent turn')} is reached`,
    }
  }
  const end = quietEnd(scope, row)
  return {
    status: row.state === 'parked' ? 'parked' : 'idle',
    detail: end ? `quiet hours until ${end}` : null,
  }
}

/** Leaves out the environment and MCP servers of the spec, which can hold secrets. */
function toAgent(row: Joined, scope: Scope): Agent {
  const { harness, cwd, model = null, role = null, tags = [] } = specOf(row)
  const { id, name, branch, permissions, session_id: sessionId, inbox } = row
  const status = statusOf(row, scope)
  const pid = status.status === 'dormant' ? null : row.pid
  const onTheTeam = { ...status, paused: row.paused === 1, role, tags, spawnedBy: row.spawned_by }
  return {
    id,
    name,
    harness,
    ...onTheTeam,
    cwd,
    branch,
    model,
    permissions,
    signIn: row.sign_in,
    sessionId,
    pid,
    inbox,
  }
}

export async function listAgents(scope: Scope): Promise<Agent[]> {
  return (await selectAgents(scope).execute()).map((row) => toAgent(row, scope))
}

export async function viewAgent(scope: Scope, member: MemberRow): Promise<Agent> {
  const row = await selectAgents(scope).where('members.id', '=', member.id).executeTakeFirst()
  if (row) return toAgent(row, scope)
  throw notSpawned(member)
}
