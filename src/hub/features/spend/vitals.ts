import { prepared } from '../../../store/prepared.ts'
import type { Scope, Tx } from '../../core/scope.ts'
import type { VitalsRow } from './tables.ts'

const BLANK: Omit<VitalsRow, 'member_id'> = {
  project: null,
  account: null,
  model: null,
  plan: null,
  mode: null,
  usual_mode: null,
  strikes: 0,
  struck_by: null,
  failed_turns: 0,
  quota_errors: 0,
  context_tokens: null,
  context_window: null,
}

const vitals = prepared((db, { memberId }: { memberId: string }) =>
  db.selectFrom('vitals').selectAll().where('member_id', '=', memberId),
)

export async function vitalsOf({ db }: Scope, memberId: string): Promise<VitalsRow> {
  const [row] = await vitals(db, { memberId })
  return row ?? { member_id: memberId, ...BLANK }
}

export async function updateVitals({ db }: Tx, memberId: string, changes: Partial<VitalsRow>): Promise<void> {
  await db
    .insertInto('vitals')
    .values({ member_id: memberId, ...BLANK, ...changes })
    .onConflict((conflict) => conflict.column('member_id').doUpdateSet(changes))
    .execute()
}

/** A quota is shared by the agents of one account. One whose host named none is an account of its own. */
export function accountOf({ account, member_id }: VitalsRow): string {
  return account ?? member_id
}
