import { isoTime } from '../../../lib/time.ts'
import { maskSecrets } from '../../../protocol/core/secrets.ts'
import type { Review } from '../../../protocol/features/changes/details.ts'
import { TEAM } from '../../core/audience.ts'
import type { Scope, Tx } from '../../core/scope.ts'
import { changeId } from './records.ts'
import type { ChangeRow } from './tables.ts'

/** False if one with that key is on record already. */
export async function recordReview(
  tx: Tx,
  row: ChangeRow,
  { by, isAgent, verdict, text }: Omit<Review, 'at'>,
  key: string | null = null,
): Promise<boolean> {
  const known =
    key &&
    (await tx.db
      .selectFrom('reviews')
      .select('id')
      .where('change_id', '=', row.id)
      .where('key', '=', key)
      .executeTakeFirst())
  if (known) return false
  const review = { id: tx.nextSeq(), change_id: row.id, key, author: by, verdict, text: maskSecrets(text), at: tx.now }
  await tx.db
    .insertInto('reviews')
    .values({ ...review, is_agent: isAgent ? 1 : 0 })
    .execute()
  tx.emit({ type: 'change.noted', changeId: changeId.format(row.id) }, TEAM)
  return true
}

/** Oldest first. One that has only comments on lines is shown by those. */
export async function reviewsOf({ db }: Scope, row: ChangeRow): Promise<Review[]> {
  const rows = await db.selectFrom('reviews').selectAll().where('change_id', '=', row.id).orderBy('id').execute()
  return rows
    .filter(({ verdict, text }) => verdict !== 'comment' || text !== '')
    .map(({ author, is_agent, verdict, text, at }) => ({
      by: author,
      isAgent: is_agent === 1,
      verdict,
      text,
      at: isoTime(at),
    }))
}
