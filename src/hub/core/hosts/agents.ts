import type { AgentSpec, Overseers } from '../../../protocol/core/agent.ts'
import type { HarnessName } from '../../../protocol/core/fields.ts'
import type { TerminalKind } from '../../../protocol/core/operations/hosts.ts'
import type { AgentRow } from '../../../store/schema.ts'
import { TEAM } from '../audience.ts'
import { hooks, preparedWithFeatures, statusColumn } from '../feature.ts'
import type { Scope, Tx } from '../scope.ts'
import { terminalKindOf } from './terminals.ts'

/** The states in which an agent's runner keeps it ready to be woken. */
export const RUNNING: readonly AgentRow['state'][] = ['starting', 'ready', 'compacting', 'parked']

export function runningAgents({ db }: Scope) {
  return db.selectFrom('agents').select('agents.member_id').where('agents.state', 'in', RUNNING)
}

export function findAgent({ db }: Scope, memberId: string): Promise<AgentRow | undefined> {
  return db.selectFrom('agents').selectAll().where('member_id', '=', memberId).executeTakeFirst()
}

/** An agent, with the kind of terminal that it is in if it is not headless, and the feature's hold on it. */
export type PlacedAgent = AgentRow & { terminal?: TerminalKind | undefined; held_by?: string | null }

/** Whether a person is using the session. We never hold up one that is. */
export function isAttended(terminal: TerminalKind | undefined): boolean {
  return terminal === 'own' || terminal === 'attached'
}

const placed = preparedWithFeatures((scope, { memberId }: { memberId: string }) =>
  scope.db
    .selectFrom('agents')
    .innerJoin('hosts', 'hosts.id', 'agents.host_id')
    .selectAll('agents')
    .select(['hosts.capabilities', statusColumn(scope, 'heldBy').as('held_by')])
    .where('agents.member_id', '=', memberId),
)

export async function findPlaced(scope: Scope, memberId: string): Promise<PlacedAgent | undefined> {
  const [row] = await placed(scope, { memberId })
  return row && { ...row, terminal: terminalKindOf(row) }
}

export function specOf(agent: Pick<AgentRow, 'spec'>): AgentSpec {
  return JSON.parse(agent.spec) as AgentSpec
}

/** The same agent on another harness, less the options that are in the old one's words. */
export function onHarness(spec: AgentSpec, harness: HarnessName): AgentSpec {
  const { model: _m, effort: _e, permissionMode: _p, cacheTtl: _c, args: _a, acpCommand: _acp, ...portable } = spec
  return { ...portable, harness }
}

/** Throws if a feature finds that an agent of this name cannot be set up so. */
export async function checkSpec(scope: Scope, name: string, spec: Overseers): Promise<void> {
  for (const hook of hooks(scope, 'checkSpec')) await hook(scope, name, spec)
}

type Placement = Pick<AgentRow, 'host_id' | 'spec' | 'session_id'> & Partial<AgentRow>

/** Puts a member on the roster as starting, and forgets what its last session reported. */
export async function placeAgent(tx: Tx, memberId: string, placement: Placement): Promise<AgentRow> {
  const unreported = { error: null, pid: null, branch: null, permissions: null, ticket: null }
  const fields = { state: 'starting', ...unreported, ...placement } as const
  const agent = await tx.db
    .insertInto('agents')
    .values({ member_id: memberId, ...fields })
    .onConflict((conflict) => conflict.column('member_id').doUpdateSet(fields))
    .returningAll()
    .executeTakeFirstOrThrow()
  tx.emit({ type: 'agent.changed', memberId }, TEAM)
  return agent
}

export async function updateAgent(tx: Tx, memberId: string, changes: Partial<AgentRow>): Promise<void> {
  const { numUpdatedRows } = await tx.db
    .updateTable('agents')
    .set(changes)
    .where('member_id', '=', memberId)
    .executeTakeFirstOrThrow()
  if (numUpdatedRows > 0n) tx.emit({ type: 'agent.changed', memberId }, TEAM)
}
