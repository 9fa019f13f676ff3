import type { Erasure } from '../../core/erasure.ts'
import type { Tx } from '../../core/scope.ts'

/** A question that has been deleted goes to no further expert. */
export async function endRound({ db }: Tx, { message, deleted }: Erasure): Promise<string[]> {
  if (message && deleted) await db.deleteFrom('tag_questions').where('message_seq', '=', message.seq).execute()
  return []
}
