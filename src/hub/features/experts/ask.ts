import type { Parsed } from '../../../protocol/operations.ts'
import { titleFrom } from '../../core/channels/threads.ts'
import { threadId } from '../../core/ids.ts'
import type { Posted } from '../../core/message-types.ts'
import { firstMember, mentionsIn } from '../../core/messages/mentioned.ts'
import { getMessage, messageRow } from '../../core/messages/records.ts'
import type { Caller, Scope, Tx } from '../../core/scope.ts'
import { askNext, nobodyTook, tellAsker } from './round.ts'

type Send = Parsed<'messages.send'>

function tagsOfQuestion({ intent, tags = [] }: Send): string[] {
  return intent === 'question' ? [...new Set(tags.map((tag) => tag.toLowerCase()))] : []
}

/** A question with tags starts a thread, unless it is asked in one. */
export async function inItsOwnThread(scope: Scope, caller: Caller, input: Send): Promise<Send> {
  if (tagsOfQuestion(input).length === 0) return input
  const inThread = input.title === undefined && (await goesToThread(scope, caller, input))
  return inThread ? { ...input, tags: undefined } : { ...input, title: input.title ?? titleFrom(input.text) }
}

/** A question with tags that names nobody is put to the best subscriber to those tags. */
export async function askUnderTags(tx: Tx, caller: Caller, input: Send, posted: Posted): Promise<Posted> {
  const tags = tagsOfQuestion(input)
  if (tags.length === 0) return posted
  const question = await messageRow(tx, posted.message.seq)
  const names = mentionsIn(input).flatMap(({ spellings }) => spellings)
  if (question.channel === null || question.kind === 'answer' || (await firstMember(tx, names))) return posted

  const round = { question, tags, asked: [] }
  const wake = await askNext(tx, round)
  if (wake) return { ...posted, wakes: [...posted.wakes, wake] }
  // A session reads the warning in this turn, and need not be woken for the same news.
  await tellAsker(tx, question, nobodyTook(round), !caller.viaSession)
  return { ...posted, warnings: [...posted.warnings, nobodyTook(round)] }
}

async function goesToThread(scope: Scope, caller: Caller, { to, replyTo }: Send): Promise<boolean> {
  if (to !== undefined && threadId.matches(to)) return true
  return replyTo !== undefined && (await getMessage(scope, caller, replyTo)).thread_id !== null
}
