import { BullpenError } from '../../../protocol/core/errors.ts'
import { LIMITS, MESSAGE_TOO_LARGE } from '../../../protocol/core/limits.ts'
import { secretIn } from '../../../protocol/core/secrets.ts'
import { gatewayFieldsOf } from '../../../protocol/gateway-fields.ts'
import type { Output, Parsed } from '../../../protocol/operations.ts'
import type { MessageRow } from '../../../store/schema.ts'
import { takesPart } from '../channels/conversations.ts'
import { openThread } from '../channels/threads.ts'
import { post } from '../deliveries/post.ts'
import { deliveriesOf } from '../deliveries/view.ts'
import { hooks } from '../feature.ts'
import { messageId, threadId } from '../ids.ts'
import type { Content, Conversation } from '../message-types.ts'
import { assertFewEnough, mentionsIn } from '../messages/mentioned.ts'
import { asStored, getMessage, sentWithKey } from '../messages/records.ts'
import type { Caller, Scope, Tx } from '../scope.ts'
import { answerByReply, markAnswered } from '../turns/answer.ts'
import { originOf } from '../turns/origin.ts'
import { destinationOf } from './destination.ts'

type Send = Parsed<'messages.send'>

/** Works out where a member's message goes, what it answers and with what rights, and posts it. */
export async function send(tx: Tx, caller: Caller, given: Send): Promise<Output<'messages.send'>> {
  let input = given
  for (const hook of hooks(tx, 'beforeSend')) input = await hook(tx, caller, input)
  assertSmallEnough(input)
  const mentions = mentionsIn(input)
  assertFewEnough(mentions)

  const target = input.replyTo ? await getMessage(tx, caller, input.replyTo) : undefined
  const [destination, { rights, ...lineage }] = await Promise.all([
    destinationOf(tx, caller, input, target),
    originOf(tx, caller, target),
  ])
  const earlier = await sentBefore(tx, caller, input, destination)
  if (earlier) return { ...idsOf(earlier), deliveries: await deliveriesOf(tx, earlier.seq), warnings: [] }

  // A reply that its asker cannot see refers to the message, but does not answer it.
  const reachesAsker = target && takesPart(target.author_id, destination.channel)
  const answer = reachesAsker ? await answerByReply(tx, caller, target) : undefined
  let posted = await post(tx, {
    // V8 takes a microsecond for each field that is added to a literal which begins with a spread.
    author: caller,
    ...input,
    conversation: await withThread(tx, caller, destination, input),
    opensThread: input.title !== undefined,
    intent: input.intent ?? (caller.kind === 'service' ? 'fyi' : 'task'),
    replyTo: target?.seq,
    repliesToAuthor: target?.author_id,
    answers: answer?.asks ?? [],
    mentions,
    rights,
    lineage,
    gatewayFields: gatewayFieldsOf(input),
  })
  if (answer) await markAnswered(tx, answer, posted.message)
  for (const hook of hooks(tx, 'afterSend')) posted = await hook(tx, caller, given, posted)
  const { message, wakes } = posted
  const warnings = [...posted.warnings, ...secretWarnings(message)]
  return { ...idsOf(message), deliveries: wakes.length > 0 ? await deliveriesOf(tx, message.seq) : [], warnings }
}

/** For a sender whom nobody could ask first, such as a script or an IRC client. */
function secretWarnings({ seq, text, details }: MessageRow): string[] {
  const kind = secretIn(`${text}\n${details ?? ''}`)
  return kind ? [`That seems to hold ${kind}. \`bullpen message delete ${messageId.format(seq)}\` erases it.`] : []
}

function idsOf({ seq, thread_id }: MessageRow) {
  return { id: messageId.format(seq), threadId: threadId.formatOrNull(thread_id) }
}

export function assertSmallEnough({ text, details = '', action = '', artifacts = [] }: Content): void {
  const bytes = [text, details, action, ...artifacts].reduce((sum, part) => sum + Buffer.byteLength(part), 0)
  if (bytes <= LIMITS.messageBytes) return
  throw new BullpenError('limit_exceeded', MESSAGE_TOO_LARGE, 'Put the content in a file and send its path.')
}

async function withThread(tx: Tx, caller: Caller, conversation: Conversation, { title, tags }: Send) {
  if (title === undefined) {
    if (!tags?.length) return conversation
    throw new BullpenError('invalid_input', 'Tags belong to a thread.', 'Give a title to start one.')
  }
  if (conversation.thread === null) return openThread(tx, caller, conversation.channel, { title, tags: tags ?? [] })
  throw new BullpenError('invalid_input', 'A thread cannot hold another thread.', 'Send the title to its channel.')
}

async function sentBefore(scope: Scope, caller: Caller, input: Send, { channel }: Conversation) {
  const earlier = await sentWithKey(scope, caller, input.idempotencyKey)
  const hasText =
    earlier?.text === asStored({ text: input.text, author: caller, kind: 'message' }).text ||
    earlier?.edited_at ||
    earlier?.deleted_at
  if (!earlier || (hasText && earlier.channel_id === channel.id)) return earlier
  const message = `That idempotency key was used for a different message (${messageId.format(earlier.seq)}).`
  throw new BullpenError('conflict', message, 'Use a new key for a new message.')
}
