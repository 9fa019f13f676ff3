import { sql } from 'kysely'
import type { Scope } from '../../core/scope.ts'
import { type JoinedEscalation, selectEscalations } from '../escalations/records.ts'

/** For a query on `agents`: something of the first stop that holds each. */
const ofStop = <T>(value: string) => sql<T | null>`(
  select ${sql.raw(value)}
  from escalations left join vitals on vitals.member_id = agents.member_id
  where escalations.resolution is null and escalations.kind <> 'stuck' and coalesce(escalations.retry, '') <> 'tries'
    and (escalations.account is null or escalations.account = coalesce(vitals.account, agents.member_id))
    and (escalations.model is null or lower(vitals.model) like '%' || escalations.model || '%')
    and (
      escalations.kind not in ('budget', 'share')
      or (escalations.member_id is null or escalations.member_id = agents.member_id)
        and (escalations.project is null or escalations.project = vitals.project)
    )
  order by escalations.id limit 1
)`

/** The budget, quota, plan or sign-in that holds an agent, in words that start with its kind. */
export const heldBy = ofStop<string>(`escalations.kind || ': ' || escalations.reason`)

export async function stopHolding(scope: Scope, memberId: string): Promise<JoinedEscalation | undefined> {
  const stop = await scope.db
    .selectFrom('agents')
    .select(ofStop<number>('escalations.id').as('id'))
    .where('member_id', '=', memberId)
    .executeTakeFirst()
  return stop?.id ? selectEscalations(scope).where('escalations.id', '=', stop.id).executeTakeFirst() : undefined
}
