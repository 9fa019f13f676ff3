import { prepared } from '../../store/prepared.ts'
import type { Duty } from '../duties.ts'
import type { Scope } from '../scope.ts'
import { dayOf } from '../spend/days.ts'
import { closeEscalation, openEscalations } from './escalations.ts'

/** Ends the escalations that need nobody: a quota that has reset, yesterday's budget, an agent that has left. */
export const expireEscalations: Duty = async ({ read, write }) => {
  if ((await expired(read())).length === 0) return
  await write(async (tx) => {
    for (const { row, why } of await expired(tx)) await closeEscalation(tx, row, why)
  })
}

const open = prepared((db) =>
  openEscalations({ db })
    .leftJoin('budgets', 'budgets.id', 'escalations.budget_id')
    .select(['budgets.period', 'budgets.day', 'members.archived_at']),
)

async function expired(scope: Scope) {
  return (await open(scope.db, {})).flatMap((row) => {
    if (row.until !== null) return row.until <= scope.now ? { row, why: 'its time is up' } : []
    if (row.period === 'day' && row.day !== dayOf(scope)) return { row, why: 'a new day has begun' }
    return row.archived_at === null ? [] : { row, why: `${row.agent} was archived` }
  })
}
