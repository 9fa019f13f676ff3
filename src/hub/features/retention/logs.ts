import { prepared } from '../../../store/prepared.ts'
import { mapProse, scrubbed } from '../../core/erasure.ts'
import { type Job, whenDue } from '../../core/feature.ts'
import type { Scope } from '../../core/scope.ts'
import { daysAgo, markOf, moveMark } from './marks.ts'

const PRUNED = '(pruned)'
/** The look reads every workflow and member, so with nothing due it is made seldom. */
const QUIET_MS = 3_600_000

const lastLook = prepared((db) => markOf(db, 'logs_pruned_at'))

/** A finished workflow keeps its plan, its reviews and how its checks ended. What they printed goes. */
export const pruneLogs: Job = whenDue(window, async (tx, { from, to }) => {
  const { db } = tx
  const ended = db.selectFrom('workflows').where('activity', '=', 'ended').where('updated_at', '>', from)
  const due = ended.where('updated_at', '<=', to)
  const next = await due.select('updated_at').orderBy('updated_at').limit(1).executeTakeFirst()
  if (next) {
    for (const row of await due.select(['id', 'state']).where('updated_at', '=', next.updated_at).execute()) {
      const changes = scrubbed(row, { state: (json) => mapProse(json, ['output'], (text) => text && PRUNED) })
      if (changes) await db.updateTable('workflows').set(changes).where('id', '=', row.id).execute()
    }
    return moveMark(tx, 'logs_pruned_at', next.updated_at)
  }
  // Only then the activity of agents that have left, one agent at a time.
  const gone = await db
    .selectFrom('members')
    .select('id')
    .where('archived_at', '<=', to)
    .where((eb) => eb.exists(eb.selectFrom('activity').select('id').whereRef('member_id', '=', 'members.id')))
    .limit(1)
    .executeTakeFirst()
  if (gone) await db.deleteFrom('activity').where('member_id', '=', gone.id).execute()
  else await moveMark(tx, 'logs_pruned_at', to)
})

async function window(scope: Scope) {
  const [mark] = await lastLook(scope.db, {})
  const [from, to] = [mark?.value ?? 0, daysAgo(scope, scope.settings.keepLogDays)]
  return to - from >= QUIET_MS ? [{ from, to }] : []
}
