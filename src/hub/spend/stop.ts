import { sql } from 'kysely'

/** For a query on `agents`: the budget or quota that holds it, in words that start with its kind. */
export const spendStop = sql<string | null>`(
  select escalations.kind || ': ' || escalations.reason
  from escalations left join vitals on vitals.member_id = agents.member_id
  where escalations.resolution is null and (
    escalations.account = coalesce(vitals.account, agents.member_id)
    or escalations.kind = 'budget'
      and (escalations.member_id is null or escalations.member_id = agents.member_id)
      and (escalations.project is null or escalations.project = vitals.project)
  )
  order by escalations.id limit 1
)`

export function isSpendStop(note: string | null): boolean {
  return /^(budget|quota): /.test(note ?? '')
}
