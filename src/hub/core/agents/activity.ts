import { oneLine } from '../../../lib/text.ts'
import { isoTime } from '../../../lib/time.ts'
import type { Activity } from '../../../protocol/core/records.ts'
import { maskSecrets } from '../../../protocol/core/secrets.ts'
import { insertRows } from '../../../store/insert-rows.ts'
import { sessionWrites } from '../credentials.ts'
import { activityId, messageId } from '../ids.ts'
import { getMember } from '../members.ts'
import { type Handlers, reads, type Tx } from '../scope.ts'

/** Activity is numbered per agent and makes no event: there is a lot of it, and it is not part of the record. */
export const activityHandlers = {
  'activity.append': sessionWrites(async (tx, caller, { entries }) => {
    await appendActivity(tx, caller.id, await Promise.all(entries.map((entry) => upToDate(tx, entry))))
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

/** A wake quotes its message and is sent a moment later, by when those words may have been erased. */
async function upToDate({ db }: Tx, entry: Pick<Activity, 'kind' | 'text'>) {
  const [heading, id] = (entry.kind === 'wake' && /^(m\d{1,15}) .*?: /.exec(entry.text)) || []
  if (!id) return entry
  const revised = await db
    .selectFrom('messages')
    .select('text')
    .where('seq', '=', messageId.parse(id))
    .where((eb) => eb('edited_at', 'is not', null).or('deleted_at', 'is not', null))
    .executeTakeFirst()
  return revised ? { ...entry, text: `${heading}${oneLine(revised.text, 200)}` } : entry
}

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
  const rows = entries.map((entry, index) => ({
    member_id: memberId,
    id: first + index,
    at: now,
    ...entry,
    text: maskSecrets(entry.text),
  }))
  await insertRows(db, 'activity', rows)
  await db
    .deleteFrom('activity')
    .where('member_id', '=', memberId)
    .where('id', '<', first + rows.length - settings.activityRetention)
    .execute()
}
