import { BullpenError } from '../../../protocol/core/errors.ts'
import type { Message } from '../../../protocol/core/records.ts'
import type { Parsed } from '../../../protocol/operations.ts'
import { conversationAt, placeOf, readable } from '../channels/conversations.ts'
import { move, openDeliveries } from '../deliveries/records.ts'
import { messageId } from '../ids.ts'
import { viewMember } from '../members.ts'
import type { Placed } from '../message-types.ts'
import { cursorOf, moveCursor, passOver, unreadFor } from '../messages/cursors.ts'
import { getMessage, loadMessages, messagesIn, toMessage } from '../messages/records.ts'
import { search, unlessDiskFull } from '../messages/search.ts'
import { type Call, type Caller, type Handlers, reads, type Scope, type Tx, writes } from '../scope.ts'
import { send } from './send.ts'

export const messageHandlers = {
  'messages.send': writes(send),
  'messages.sendMany': writes(async (tx, caller, { messages }) => {
    const sent = []
    for (const message of messages) sent.push(await send(tx, caller, message))
    return sent
  }),
  'messages.list': list,
  'messages.get': reads(async (scope, caller, { id }) => toMessage(await getMessage(scope, caller, id))),
  'messages.ack': writes(async (tx, caller, { id }) => {
    const message = await getMessage(tx, caller, id)
    await passOver(tx, caller.id, message)
    await ackAsRead(tx, caller, [message.seq])
  }),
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
  await ackAsRead(tx, reader, seqs)
}

async function ackAsRead(tx: Tx, reader: Caller, seqs: number[]): Promise<void> {
  if (reader.kind !== 'human') return
  const read = await openDeliveries(tx, reader.id).where('message_seq', 'in', seqs).execute()
  for (const delivery of read) await move(tx, delivery, { step: 'settle', note: 'read' })
}

/** The first final answer to a message or, once none is owed any more, the notice that says why not. */
async function answerTo(scope: Scope, asker: Caller, ask: Placed & { seq: number }): Promise<Message | undefined> {
  const asked = await scope.db
    .selectFrom('deliveries')
    .select(['owed', 'answer_seq'])
    .where('message_seq', '=', ask.seq)
    .execute()
  const answers = asked.flatMap(({ owed, answer_seq }) => (owed || answer_seq === null ? [] : answer_seq))
  if (answers.length > 0) return (await loadMessages(scope, answers))(Math.min(...answers))
  if (asked.some(({ owed }) => owed)) return undefined

  const notice = await messagesIn(scope, placeOf(await conversationAt(scope, ask)))
    .innerJoin('deliveries', 'deliveries.message_seq', 'messages.seq')
    .where('deliveries.member_id', '=', asker.id)
    .where('deliveries.cause', '=', 'notice')
    .where('messages.seq', '>', ask.seq)
    .orderBy('messages.seq', 'desc')
    .limit(1)
    .executeTakeFirst()
  return notice && toMessage(notice)
}
