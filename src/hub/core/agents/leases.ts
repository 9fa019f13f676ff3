import type { DeliveryRow, HostRow, MemberRow } from '../../../store/schema.ts'
import { audienceOf, TEAM } from '../audience.ts'
import { mintCredential, revokeCredentials } from '../credentials.ts'
import { OPEN, TAKEN } from '../deliveries/life.ts'
import { move } from '../deliveries/records.ts'
import { hooks, whenDue } from '../feature.ts'
import { holderOf } from '../hosts/holder.ts'
import type { Scope, Tx } from '../scope.ts'
import { finishTurn } from '../turns/finish.ts'
import { runningTurn } from '../turns/records.ts'

export function leaseEnd({ now, settings }: Scope): number {
  return now + Math.ceil(settings.leaseSeconds * 1000)
}

/** Gives the new session credential. The last one stops working, which fences its host out of every operation. */
export async function takeLease(tx: Tx, host: HostRow, member: MemberRow): Promise<string> {
  await dropLease(tx, member)
  await tx.db.insertInto('leases').values({ member_id: member.id, host_id: host.id }).execute()
  tx.emit({ type: 'lease.taken', memberId: member.id }, TEAM)
  return mintCredential(tx, member.id, 'session')
}

/** What the session had taken goes back to the inbox at no cost in attempts. */
export async function dropLease(tx: Tx, member: MemberRow): Promise<void> {
  const holder = await holderOf(tx, member.id)
  if (!holder) return
  await tx.db.deleteFrom('leases').where('member_id', '=', member.id).execute()
  await revokeCredentials(tx, member, 'session')
  const turn = await runningTurn(tx, member.id)
  if (turn) await finishTurn(tx, member, turn, { kind: 'interrupted' })
  else for (const hook of hooks(tx, 'afterTurn')) await hook(tx, member.id)
  tx.emit({ type: 'lease.dropped', memberId: member.id }, audienceOf(TEAM, holder))
}

export const releaseLapsed = whenDue(lapsedDeliveries, (tx, delivery) => move(tx, delivery, { step: 'release' }))

/** Deliveries whose claim, or whose host's lease, has run out. */
async function lapsedDeliveries({ db, now }: Scope): Promise<DeliveryRow[]> {
  const claims = await db.selectFrom('deliveries').selectAll().where('lease_expires_at', '<=', now).execute()
  // As a join, this makes SQLite read every delivery.
  const unheld = db
    .selectFrom('hosts')
    .innerJoin('leases', 'leases.host_id', 'hosts.id')
    .select('leases.member_id')
    .where('hosts.live_until', '<=', now)
  const hosted = await db
    .selectFrom('deliveries')
    .selectAll()
    .where('member_id', 'in', unheld)
    .where('deliveries.state', 'in', TAKEN)
    .where('deliveries.lease', 'is', null)
    .execute()
  return [...claims, ...hosted]
}

/** The members on a host that have open deliveries. */
export async function awaitedOn({ db }: Scope, hostId: string): Promise<string[]> {
  const open = db.selectFrom('deliveries').select('id').where('state', 'in', OPEN)
  const rows = await db
    .selectFrom('leases')
    .select('member_id')
    .where('host_id', '=', hostId)
    .where((eb) => eb.exists(open.where('deliveries.member_id', '=', eb.ref('leases.member_id'))))
    .execute()
  return rows.map(({ member_id }) => member_id)
}
