import { sql } from 'kysely'
import { statusColumn } from '../feature.ts'
import type { Scope } from '../scope.ts'

export const runningTurnOf = sql<number | null>`(
  select id from turns where ended_at is null and id = (select max(id) from turns where member_id = members.id)
)`

/** Members with what they are up to: their host, their running turn and what that waits for. */
export function selectMemberStatus(scope: Pick<Scope, 'db' | 'features'>) {
  return scope.db
    .selectFrom('members')
    .leftJoin('agents', 'agents.member_id', 'members.id')
    .leftJoin('leases', 'leases.member_id', 'members.id')
    .leftJoin('hosts', 'hosts.id', 'leases.host_id')
    .select(['hosts.live_until', runningTurnOf.as('running_turn'), statusColumn(scope, 'waitsFor').as('waits_for')])
}
