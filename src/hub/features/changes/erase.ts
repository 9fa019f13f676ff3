import type { Db } from '../../../store/schema.ts'
import { type Erasure, mapProse, scrubbed } from '../../core/erasure.ts'
import type { Tx } from '../../core/scope.ts'
import { changeId, progressOf } from './records.ts'
import type { ChangeRow } from './tables.ts'

/** What a change lands as has passed its hooks and been shown, so that is named rather than altered. */
export async function eraseFromChanges({ db }: Tx, erasure: Erasure): Promise<string[]> {
  const { readers, since, scrubRare } = erasure
  for (const review of await db.selectFrom('reviews').selectAll().where('at', '>=', since.at).execute()) {
    const text = scrubbed(review, { text: scrubRare })
    if (text) await db.updateTable('reviews').set(text).where('id', '=', review.id).execute()
  }
  if (readers.length === 0) return []
  const remains: string[] = []
  const changes = db.selectFrom('changes').selectAll().where('updated_at', '>=', since.at)
  for (const row of await changes.where((eb) => eb('member_id', 'in', readers).or('member_id', 'is', null)).execute()) {
    const progress = (json: string) => erasure.scrubJson(mapProse(json, ['title', 'detail'], scrubRare), ['text'])
    const changed = scrubbed(row, { progress })
    if (changed) await db.updateTable('changes').set(changed).where('id', '=', row.id).execute()
    await eraseDetails(db, row, erasure)
    const { message, landsAs } = progressOf(row)
    const commitMessage = `${message}\n${landsAs}`
    if (scrubRare(commitMessage) !== commitMessage)
      remains.push(`It is in the commit message of ${changeId.format(row.id)}.`)
  }
  return remains
}

async function eraseDetails(db: Db, { id }: ChangeRow, { scrubJson, scrubRare }: Erasure): Promise<void> {
  const found = await db.selectFrom('change_details').selectAll().where('change_id', '=', id).executeTakeFirst()
  const changed =
    found &&
    scrubbed(found, { details: (json) => scrubJson(mapProse(json, ['description'], scrubRare), ['output', 'details']) })
  if (changed) await db.updateTable('change_details').set(changed).where('change_id', '=', id).execute()
}
