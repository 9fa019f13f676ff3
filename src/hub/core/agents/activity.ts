import { isoTime } from '../../../lib/time.ts'
import type { Activity } from '../../../protocol/core/records.ts'
import { insertRows } from '../../../store/insert-rows.ts'
import { sessionWrites } from '../credentials.ts'
import { activityId } from '../ids.ts'
import { getMember } from '../members.ts'
import { type Handlers, reads, type Tx } from '../scope.ts'

/** Activity is numbered per agent and makes no event: there is a lot of it, and it is not part of the record. */
export const activityHandlers = {
  'activity.append': sessionWrites(async (tx, caller, { entries }) => {
    await appendActivity(tx, caller.id, entries)
  }),

  'activity.list': reads(async (scope, _caller, { agent, after, limit }) => {
    const member = await getMember(scope, agent)
    const feed = scope.db.selectFrom('activity').selectAll().where('member_id', '=', member.id).limit(limit)
    const rows = after
      ? await feed.where('id', '>', activityId.parse(after)).orderBy('id').execute()
      : (await feed.orderBy('id', 'desc').execute()).reverse()
    return rows.map(({ id, kind, text, at }) => ({ id: activityId.format(id), kind, text, at: isoTime(at) }))
  }),
} satisfies Partial<Handlers>

export async function appendActivity(
  { db, now, settings }: Tx,
  memberId: string,
  entries: Pick<Activity, 'kind' | 'text'>[],
): Promise<void> {
  const { last } = await db
    .selectFrom('activity')
    .select((eb) => eb.fn.max<number | null>('id').as('last'))
    .where('member_id', '=', memberId)
    .executeTakeFirstOrThrow()
  const first = (last ?? 0) + 1
  const rows = entries.map((entry, index) => ({ member_id: memberId, id: first + index, at: now, ...entry }))
  await insertRows(db, 'activity', rows)
  await db
    .deleteFrom('activity')
    .where('member_id', '=', memberId)
    .where('id', '<', first + rows.length - settings.activityRetention)
    .execute()
}
