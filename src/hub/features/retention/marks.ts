import type { Db, Millis } from '../../../store/schema.ts'
import type { Scope, Tx } from '../../core/scope.ts'

const DAY_MS = 86_400_000

/** How far each kind of pruning has got. */
type Mark = 'pruned_seq' | 'expired_seq' | 'logs_pruned_at'

export function markOf(db: Db, key: Mark) {
  return db.selectFrom('meta').select('value').where('key', '=', key)
}

export async function moveMark({ db }: Tx, key: Mark, value: number): Promise<void> {
  await db.updateTable('meta').set({ value }).where('key', '=', key).execute()
}

export function daysAgo({ now }: Scope, days: number): Millis {
  return Math.floor(now - days * DAY_MS)
}
