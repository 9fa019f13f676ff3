import type { AgentSpec } from '../../protocol/agent.ts'
import type { AgentRow } from '../../store/schema.ts'
import { TEAM } from '../audience.ts'
import { isUnattended } from '../hosts/terminals.ts'
import type { Scope, Tx } from '../scope.ts'

/** The states in which an agent's runner keeps it ready to be woken. */
export const RUNNING: readonly AgentRow['state'][] = ['starting', 'ready', 'compacting', 'parked']

export function findAgent({ db }: Scope, memberId: string): Promise<AgentRow | undefined> {
  return db.selectFrom('agents').selectAll().where('member_id', '=', memberId).executeTakeFirst()
}

/** A spawned agent, unless a person has its session open on another host: that one we never hold up or compact. */
export function findHeadless({ db }: Scope, memberId: string): Promise<AgentRow | undefined> {
  return db
    .selectFrom('agents')
    .leftJoin('leases', 'leases.member_id', 'agents.member_id')
    .selectAll('agents')
    .where('agents.member_id', '=', memberId)
    .where((eb) => eb('leases.host_id', 'is', null).or('leases.host_id', '=', eb.ref('agents.host_id')))
    .where(isUnattended)
    .executeTakeFirst()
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
