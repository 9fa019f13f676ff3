import type { Output, Parsed } from '../../../protocol/operations.ts'
import { titleFrom } from '../../channels/threads.ts'
import { deliveriesOf } from '../../deliveries/view.ts'
import { messageId, threadId } from '../../ids.ts'
import { findMember } from '../../members/directory.ts'
import { mentionsIn } from '../../messages/mentioned.ts'
import { getMessage } from '../../messages/records.ts'
import { send } from '../../messages/send.ts'
import type { Caller, Scope, Tx } from '../../scope.ts'
import { askNext, nobodyTook, tellAsker } from './round.ts'

type Send = Parsed<'messages.send'>

/** Sends a message. A question with tags that names nobody is put to the best subscriber to those tags. */
export async function sendOrAsk(tx: Tx, caller: Caller, input: Send): Promise<Output<'messages.send'>> {
  if (input.intent !== 'question' || !input.tags?.length) return send(tx, caller, input)

  const firstNew = tx.nextSeq()
  const inThread = input.title === undefined && (await goesToThread(tx, caller, input))
  const draft = inThread ? { ...input, tags: undefined } : { ...input, title: input.title ?? titleFrom(input.text) }
  const sent = await send(tx, caller, draft)
  const question = await getMessage(tx, caller, sent.id)
  const isRepeat = messageId.parse(sent.id) < firstNew
  const isForSomeone = question.channel === null || question.kind === 'answer' || (await namesAnyone(tx, input))
  if (isRepeat || isForSomeone) return sent

  const round = { question, tags: [...new Set(input.tags.map((tag) => tag.toLowerCase()))], asked: [] }
  if (await askNext(tx, round)) return { ...sent, deliveries: await deliveriesOf(tx, question.seq) }
  // A session reads the warning in this turn, and need not be woken for the same news.
  await tellAsker(tx, question, nobodyTook(round), !caller.viaSession)
  return { ...sent, warnings: [...sent.warnings, nobodyTook(round)] }
}

async function goesToThread(scope: Scope, caller: Caller, { to, replyTo }: Send): Promise<boolean> {
  if (to !== undefined && threadId.matches(to)) return true
  return replyTo !== undefined && (await getMessage(scope, caller, replyTo)).thread_id !== null
}

async function namesAnyone(scope: Scope, input: Send): Promise<boolean> {
  for (const name of mentionsIn(input).flatMap(({ spellings }) => spellings)) {
    if (await findMember(scope, name)) return true
  }
  return false
}
