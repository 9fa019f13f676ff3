import { sql } from 'kysely'
import type { Scope } from '../scope.ts'

export const runningTurnOf = sql<number | null>`(
  select id from turns where ended_at is null and id = (select max(id) from turns where member_id = members.id)
)`
const oldestOpenApproval = sql<string | null>`(
  select id from approvals where state = 'open' and member_id = members.id order by seq limit 1
)`

/** Members with what they are up to: their host, their running turn and the approval that it waits for. */
export function selectStanding({ db }: Scope) {
  return db
    .selectFrom('members')
    .leftJoin('agents', 'agents.member_id', 'members.id')
    .leftJoin('leases', 'leases.member_id', 'members.id')
    .leftJoin('hosts', 'hosts.id', 'leases.host_id')
    .select(['hosts.live_until', runningTurnOf.as('running_turn'), oldestOpenApproval.as('approval')])
}
