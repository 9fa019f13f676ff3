import { type RawBuilder, sql } from 'kysely'
import { addressOf } from '../../../protocol/core/address.ts'
import { LIMITS } from '../../../protocol/core/limits.ts'
import type { Unread } from '../../../protocol/core/records.ts'
import { prepared } from '../../../store/prepared.ts'
import type { MemberRow } from '../../../store/schema.ts'
import { dmOf, withDmNames } from '../channels/dm-names.ts'
import { messageId, threadId } from '../ids.ts'
import type { Placed } from '../message-types.ts'
import type { Scope, Tx } from '../scope.ts'
import { messagesIn } from './records.ts'

export async function cursorOf({ db }: Scope, memberId: string, place: Placed): Promise<number | undefined> {
  const row = await db
    .selectFrom('cursors')
    .select('seq')
    .where('member_id', '=', memberId)
    .where('channel_id', '=', place.channel_id)
    .where('thread_id', '=', place.thread_id ?? 0)
    .executeTakeFirst()
  return row?.seq
}

/** Cursors only move forward. */
export async function moveCursor(tx: Tx, memberId: string, place: Placed, seq: number): Promise<void> {
  const moved = await tx.db
    .insertInto('cursors')
    .values({ member_id: memberId, channel_id: place.channel_id, thread_id: place.thread_id ?? 0, seq })
    .onConflict((conflict) =>
      conflict.columns(['member_id', 'channel_id', 'thread_id']).doUpdateSet({ seq }).where('cursors.seq', '<', seq),
    )
    .returning('seq')
    .executeTakeFirst()
  if (moved) tx.emit({ type: 'cursor.moved', memberId, messageId: messageId.format(seq) }, memberId)
}

/** Moves the cursor over a message that was delivered, unless that would skip something unread. */
export async function passOver(tx: Tx, memberId: string, message: Placed & { seq: number }): Promise<void> {
  const skipped = await messagesIn(tx, message)
    .where('messages.seq', '>', (await cursorOf(tx, memberId, message)) ?? 0)
    .where('messages.seq', '<', message.seq)
    .where('messages.author_id', '!=', memberId)
    .where('messages.routine', '=', 0)
    .limit(1)
    .executeTakeFirst()
  if (!skipped) await moveCursor(tx, memberId, message, message.seq)
}

/** Counts what others wrote after the cursor, less what was brought to the member as a delivery, and routine that is not for them. */
function countAfterCursor(inConversation: RawBuilder<unknown>) {
  return sql`(select count(*) from (
    select 1 from messages m
    where ${inConversation} and m.seq > cursors.seq and m.author_id != cursors.member_id and coalesce((
      select min(case when d.state in ('claimed', 'seen', 'acked') then 0 else 1 end) from deliveries d
      where d.message_seq = m.seq and d.member_id = cursors.member_id
    ), 1 - m.routine) = 1
    limit ${LIMITS.listItems}
  ) unread)`
}

const unreadCount = sql<number>`case when cursors.thread_id = 0
  then ${countAfterCursor(sql`m.channel_id = cursors.channel_id and m.main_line = 1`)}
  else ${countAfterCursor(sql`m.thread_id = cursors.thread_id`)} end`

const unreadCounts = prepared((db, member: Pick<MemberRow, 'id'>) =>
  db
    .selectFrom('cursors')
    .innerJoin('channels', 'channels.id', 'cursors.channel_id')
    .$call(withDmNames)
    .leftJoin('memberships', (on) =>
      on.onRef('memberships.channel_id', '=', 'channels.id').onRef('memberships.member_id', '=', 'cursors.member_id'),
    )
    .select(['channels.name as channel', 'cursors.thread_id', unreadCount.as('count')])
    .where('cursors.member_id', '=', member.id)
    .where((eb) =>
      eb.or([
        eb('cursors.thread_id', '>', 0),
        eb('memberships.wake', 'is not', null),
        eb('channels.dm_a', '=', member.id),
        eb('channels.dm_b', '=', member.id),
      ]),
    )
    .orderBy('channels.key')
    .orderBy('cursors.thread_id'),
)

/** Covers the member's channels and DMs, and the threads that it has read or written in. */
export async function unreadFor({ db }: Scope, member: MemberRow): Promise<Unread[]> {
  return (await unreadCounts(db, member))
    .filter((row) => row.count > 0)
    .map(({ channel, thread_id, count, ...names }) => {
      const place = { channel, dm: dmOf(names), threadId: thread_id ? threadId.format(thread_id) : null }
      return { in: addressOf(place, member.name), count }
    })
}
