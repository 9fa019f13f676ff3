import { sql } from 'kysely'
import { isoTime } from '../../../lib/time.ts'
import type { Output, Parsed } from '../../../protocol/operations.ts'
import type { ChannelRow } from '../../../store/schema.ts'
import { readable } from '../../core/channels/conversations.ts'
import { move, openDeliveries } from '../../core/deliveries/records.ts'
import { messageId } from '../../core/ids.ts'
import { getMember } from '../../core/members.ts'
import { cursorOf, moveCursor } from '../../core/messages/cursors.ts'
import type { Call, Caller, Scope, Tx } from '../../core/scope.ts'
import { seqThrough, timeOf } from './history.ts'

export async function conversations({ db }: Scope, caller: Caller): Promise<Output<'conversations.list'>> {
  const lastSeq = sql<number>`(select max(seq) from messages where channel_id = channels.id)`
  const rows = await db
    .selectFrom('cursors')
    .innerJoin('channels', 'channels.id', 'cursors.channel_id')
    .leftJoin('memberships', (on) =>
      on.onRef('memberships.channel_id', '=', 'channels.id').on('memberships.member_id', '=', caller.id),
    )
    .leftJoin('members as peer', (on) =>
      on.on('peer.id', '=', sql`case when dm_a = ${caller.id} then dm_b when dm_b = ${caller.id} then dm_a end`),
    )
    .leftJoin('messages as last', (on) => on.on('last.seq', '=', lastSeq))
    .select(['channels.name', 'peer.name as peer', 'peer.id as peer_id', 'peer.archived_at', 'cursors.seq'])
    .select(['last.seq as last', 'last.created_at'])
    .where('cursors.member_id', '=', caller.id)
    .where('cursors.thread_id', '=', 0)
    .where((eb) => eb.or([eb('memberships.wake', 'is not', null), eb('peer.id', 'is not', null)]))
    .orderBy('channels.key')
    .execute()
  return rows.map((row) => ({
    // A guest that has left has no name to be found by.
    in: row.name ?? `@${row.archived_at === null ? row.peer : row.peer_id}`,
    readThrough: messageId.format(row.seq),
    last: row.last === null ? null : { id: messageId.format(row.last), at: isoTime(row.created_at ?? 0) },
  }))
}

export async function mark(
  call: Call,
  { in: address, through }: Parsed<'conversations.mark'>,
): Promise<Output<'conversations.mark'>> {
  const { caller } = call
  const channel = (await readable(call.read(), caller, address))?.channel
  const target = address.startsWith('@') ? (await getMember(call.read(), address)).id : (channel?.id ?? '')
  if (through !== undefined) {
    await call.write(async (tx) => {
      if (channel) await readThrough(tx, caller, channel, Math.min(await seqThrough(tx, through), tx.nextSeq()))
      if (!messageId.matches(through))
        await keepMarker(tx, caller, { target, address }, Math.min(timeOf(through), tx.now))
    })
  }
  return { at: await markerOf(call.read(), caller, target, channel) }
}

async function readThrough(tx: Tx, reader: Caller, channel: ChannelRow, seq: number): Promise<void> {
  await moveCursor(tx, reader.id, { channel_id: channel.id, thread_id: null }, seq)
  await tx.db
    .updateTable('cursors')
    .set({ seq })
    .where('member_id', '=', reader.id)
    .where('channel_id', '=', channel.id)
    .where('seq', '<', seq)
    .execute()
  if (reader.kind !== 'human') return
  const read = openDeliveries(tx, reader.id).where('channel_id', '=', channel.id).where('message_seq', '<=', seq)
  for (const delivery of await read.execute()) await move(tx, delivery, { step: 'settle', note: 'read' })
}

async function keepMarker(
  tx: Tx,
  reader: Caller,
  { target, address }: { target: string; address: string },
  at: number,
): Promise<void> {
  const moved = await tx.db
    .insertInto('read_markers')
    .values({ member_id: reader.id, target, at })
    .onConflict((conflict) =>
      conflict.columns(['member_id', 'target']).doUpdateSet({ at }).where('read_markers.at', '<', at),
    )
    .returning('at')
    .executeTakeFirst()
  if (moved) tx.emit({ type: 'marker.moved', memberId: reader.id, in: address }, reader.id)
}

/** The later of what a client last said and the time of the last message read by any means. */
async function markerOf(
  scope: Scope,
  reader: Caller,
  target: string,
  channel: ChannelRow | undefined,
): Promise<string | null> {
  const said = await scope.db
    .selectFrom('read_markers')
    .select('at')
    .where('member_id', '=', reader.id)
    .where('target', '=', target)
    .executeTakeFirst()
  const cursor = channel && (await cursorOf(scope, reader.id, { channel_id: channel.id, thread_id: null }))
  const read = await scope.db
    .selectFrom('messages')
    .select('created_at')
    .where('channel_id', '=', channel?.id ?? '')
    .where('seq', '<=', cursor ?? 0)
    .orderBy('seq', 'desc')
    .limit(1)
    .executeTakeFirst()
  return said || read ? isoTime(Math.max(said?.at ?? 0, read?.created_at ?? 0)) : null
}
