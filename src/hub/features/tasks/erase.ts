import { type Erasure, mapProse, rewriteEvents, scrubbed } from '../../core/erasure.ts'
import type { Tx } from '../../core/scope.ts'
import { taskId } from './records.ts'

/** An agent's task is its own account of the work, and must still be fit to work from. So it loses only secrets. */
export async function eraseFromTasks(tx: Tx, { readers, since, scrubRare }: Erasure): Promise<string[]> {
  if (readers.length === 0) return []
  const tasks = tx.db.selectFrom('tasks').selectAll().where('updated_at', '>=', since.at)
  for (const row of await tasks.where((eb) => eb('author_id', 'in', readers).or('owner_id', 'in', readers)).execute()) {
    const changes = scrubbed(row, { title: scrubRare, body: scrubRare, note: scrubRare })
    if (changes) await tx.db.updateTable('tasks').set(changes).where('id', '=', row.id).execute()
    await rewriteEvents(tx, { types: ['task.changed'], seq: since.seq, ids: [taskId.format(row.id)] }, (data) =>
      mapProse(data, ['title', 'body', 'note'], scrubRare),
    )
  }
  return []
}
