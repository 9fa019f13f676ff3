import { BullpenError } from '../../protocol/errors.ts'
import type { Parsed } from '../../protocol/operations/index.ts'
import type { Message } from '../../protocol/records.ts'
import { type Placed, placeOf, readable } from '../channels/conversations.ts'
import { move, openDeliveries } from '../deliveries/records.ts'
import { messageId } from '../ids.ts'
import { viewMember } from '../members/directory.ts'
import { type Call, type Caller, type Handlers, reads, type Scope, type Tx, writes } from '../scope.ts'
import { cursorOf, moveCursor, unreadFor } from './cursors.ts'
import { getMessage, messagesIn, selectMessages, toMessage } from './records.ts'
import { search, unlessDiskFull } from './search.ts'
import { send } from './send.ts'

export const messageHandlers = {
  'messages.send': writes(send),
  'messages.list': list,
  'messages.get': reads(async (scope, caller, { id }) => toMessage(await getMessage(scope, caller, id))),
  'messages.search': search,
  'messages.unread': reads(unreadFor),

  async 'messages.wait'({ caller, read, until }, { id, seconds }) {
    const ask = await getMessage(read(), caller, id)
    if (caller.viaSession || (await viewMember(read(), caller.id)).presence === 'live') {
      throw new BullpenError(
        'forbidden',
        'A member with a host does not wait.',
        'End your turn: the answer will wake you.',
      )
    }
    return { answer: (await until(seconds, (scope) => answerTo(scope, caller, ask))) ?? null }
  },
} satisfies Partial<Handlers>

async function list(call: Call, input: Parsed<'messages.list'>): Promise<Message[]> {
  const { caller } = call
  const scope = call.read()
  const conversation = await readable(scope, caller, input.in)
  if (!conversation) return []
  const place = placeOf(conversation)

  const cursor = input.unread ? ((await cursorOf(scope, caller.id, place)) ?? 0) : undefined
  const after = input.after ? messageId.parse(input.after) : cursor
  let query = messagesIn(scope, place).limit(input.limit)
  if (after !== undefined) query = query.where('messages.seq', '>', after)
  if (input.before) query = query.where('messages.seq', '<', messageId.parse(input.before))
  const rows = await query.orderBy('messages.seq', after === undefined ? 'desc' : 'asc').execute()
  if (after === undefined) rows.reverse()

  const seqs = rows.map((row) => row.seq)
  if (!input.peek && seqs.length > 0) await call.write((tx) => markRead(tx, caller, place, seqs)).catch(unlessDiskFull)
  return rows.map(toMessage)
}

async function markRead(tx: Tx, reader: Caller, place: Placed, seqs: number[]): Promise<void> {
  await moveCursor(tx, reader.id, place, Math.max(...seqs))
  if (reader.kind !== 'human') return
  const read = await openDeliveries(tx, reader.id).where('message_seq', 'in', seqs).execute()
  for (const delivery of read) await move(tx, delivery, { step: 'settle', note: 'read' })
}

/** The first answer, or word that none will come, that reached the asker and covers this message. */
async function answerTo(scope: Scope, asker: Caller, ask: Placed & { seq: number }): Promise<Message | undefined> {
  const covering = selectMessages(scope)
    .innerJoin('deliveries as mine', (on) =>
      on.onRef('mine.message_seq', '=', 'messages.seq').on('mine.member_id', '=', asker.id),
    )
    .innerJoin('deliveries as asked', (on) => on.on('asked.message_seq', '=', ask.seq).on('asked.owed', '=', 0))
    .where('messages.seq', '>', ask.seq)
    .where((eb) =>
      eb.or([
        eb('messages.reply_to', '=', ask.seq),
        eb('messages.turn_id', '=', eb.ref('asked.turn_id')),
        eb('mine.cause', '=', 'notice').and('messages.channel_id', '=', ask.channel_id),
      ]),
    )
  const row = await covering.orderBy('messages.seq').limit(1).executeTakeFirst()
  return row && toMessage(row)
}
