import type { AgentSpec } from '../../protocol/agent.ts'
import type { TerminalKind } from '../../protocol/operations/hosts.ts'
import { prepared } from '../../store/prepared.ts'
import type { AgentRow } from '../../store/schema.ts'
import { TEAM } from '../audience.ts'
import { terminalKindOf } from '../hosts/terminals.ts'
import type { Scope, Tx } from '../scope.ts'
import { spendStop } from '../spend/stop.ts'

/** The states in which an agent's runner keeps it ready to be woken. */
export const RUNNING: readonly AgentRow['state'][] = ['starting', 'ready', 'compacting', 'parked']

export function findAgent({ db }: Scope, memberId: string): Promise<AgentRow | undefined> {
  return db.selectFrom('agents').selectAll().where('member_id', '=', memberId).executeTakeFirst()
}

/** An agent, with the kind of terminal that it is in if it is not headless, and the budget or quota that holds it. */
export type PlacedAgent = AgentRow & { terminal?: TerminalKind | undefined; spend_stop?: string | null }

/** Whether a person is using the session. We never hold up one that is. */
export function isAttended(terminal: TerminalKind | undefined): boolean {
  return terminal === 'own' || terminal === 'attached'
}

const placed = prepared((db, { memberId }: { memberId: string }) =>
  db
    .selectFrom('agents')
    .innerJoin('hosts', 'hosts.id', 'agents.host_id')
    .selectAll('agents')
    .select(['hosts.capabilities', spendStop.as('spend_stop')])
    .where('agents.member_id', '=', memberId),
)

export async function findPlaced({ db }: Scope, memberId: string): Promise<PlacedAgent | undefined> {
  const [row] = await placed(db, { memberId })
  return row && { ...row, terminal: terminalKindOf(row) }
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
