import { BullpenError } from '../../../protocol/core/errors.ts'
import type { Parsed } from '../../../protocol/operations.ts'
import type { MemberRow, MessageRow } from '../../../store/schema.ts'
import { addressed, assertMayPost, assertOpen, exactlyAt } from '../channels/conversations.ts'
import { findDeliveryOf } from '../deliveries/records.ts'
import type { Conversation } from '../message-types.ts'
import { sentWithKey } from '../messages/records.ts'
import type { Scope, Tx } from '../scope.ts'
import { answerByReply } from '../turns/answer.ts'

type Send = Pick<Parsed<'messages.send'>, 'to' | 'idempotencyKey'>

/** Where a message goes. A locked thread refuses it, unless it is a repeat or an answer that someone waits for. */
export async function destinationOf(tx: Tx, author: MemberRow, send: Send, target: MessageRow | undefined) {
  const named = send.to === undefined ? undefined : await addressed(tx, author, send.to)
  const meant = await meantBy(tx, author, named, target)
  if (!meant.lock || (await sentWithKey(tx, author, send.idempotencyKey))) return meant
  const followsTarget = meant !== named
  if (followsTarget && target && (await isAwaited(tx, author, target))) return { channel: meant.channel, thread: null }
  return assertOpen(meant)
}

/** A reply goes where the message that it replies to is, unless it names another place. */
async function meantBy(scope: Scope, author: MemberRow, named?: Conversation, target?: MessageRow) {
  if (!named) {
    if (target) return assertMayPost(author, await exactlyAt(scope, target))
    throw new BullpenError('invalid_input', 'A message needs `to`: a #channel, an @member or a thread id.')
  }
  const inTargetsChannel = target?.channel_id === named.channel.id && named.thread === null
  return inTargetsChannel && target.thread_id !== null ? exactlyAt(scope, target) : named
}

async function isAwaited(scope: Scope, author: MemberRow, target: MessageRow): Promise<boolean> {
  if ((await answerByReply(scope, author, target))?.turn) return true
  return (await findDeliveryOf(scope, target.seq, author.id))?.owed === 1
}
