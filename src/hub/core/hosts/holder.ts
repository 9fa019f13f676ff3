import { prepared } from '../../../store/prepared.ts'
import type { HostRow } from '../../../store/schema.ts'
import type { Scope } from '../scope.ts'

const holding = prepared((db, { memberId }: { memberId: string }) =>
  db
    .selectFrom('leases')
    .innerJoin('hosts', 'hosts.id', 'leases.host_id')
    .selectAll('hosts')
    .where('leases.member_id', '=', memberId),
)

/** The host that has a member's lease, live or lapsed. */
export async function hostOf({ db }: Scope, memberId: string): Promise<HostRow | undefined> {
  return (await holding(db, { memberId }))[0]
}

/** The member that runs that host: the one to tell when there is work. */
export async function holderOf(scope: Scope, memberId: string): Promise<string | undefined> {
  return (await hostOf(scope, memberId))?.member_id
}
