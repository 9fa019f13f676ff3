import { type Erasure, scrubbed } from '../../core/erasure.ts'
import type { Tx } from '../../core/scope.ts'

/** A secret that an agent has put on a page is in every later version too, whoever wrote that. */
export async function eraseFromNotes({ db }: Tx, { readers, since, scrubRare }: Erasure): Promise<string[]> {
  if (readers.length === 0) return []
  const later = db.selectFrom('notes').where('created_at', '>=', since.at)
  const theirs = later.select('channel_id').where('author_id', 'in', readers)
  for (const row of await later.selectAll().where('channel_id', 'in', theirs).execute()) {
    const changes = scrubbed(row, { text: scrubRare })
    const version = db.updateTable('notes').where('channel_id', '=', row.channel_id).where('version', '=', row.version)
    if (changes) await version.set(changes).execute()
  }
  return []
}
