import type { MessageRow } from '../../store/schema.ts'
import type { Scope } from '../scope.ts'

/** A message that another row refers to, whoever may see it. */
export function messageRow({ db }: Scope, seq: number): Promise<MessageRow> {
  return db.selectFrom('messages').selectAll().where('seq', '=', seq).executeTakeFirstOrThrow()
}
