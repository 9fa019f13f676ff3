import { clip } from '../../../lib/text.ts'
import { BullpenError, explain, hasCode } from '../../../protocol/core/errors.ts'
import { onlyIds } from '../../../protocol/features/approvals/ids.ts'
import { hasUnsandboxed } from '../../../protocol/features/grants/kinds.ts'
import type { MemberRow } from '../../../store/schema.ts'
import type { Consume } from '../../core/feature.ts'
import type { Conversation, Post } from '../../core/message-types.ts'
import { postNotice } from '../../core/messages/notices.ts'
import type { Scope } from '../../core/scope.ts'
import { type Answer, decide } from './decide.ts'
import { isNumbers, parseReply, type Reply } from './grammar.ts'
import {
  findApproval,
  grantsOf,
  isOffer,
  type JoinedApproval,
  mayAnswer,
  messagesOf,
  openApprovals,
} from './records.ts'

/** Whether a message is an answer to an approval. If so the hub consumes it, and it wakes nobody. */
export async function asApprovalReply(scope: Scope, said: Post): Promise<Consume | undefined> {
  const addressed = said.mentions.slice(0, 1).flatMap(({ spellings }) => spellings.map((name) => name.toLowerCase()))
  const reply = parseReply(said.text, addressed)
  const named = reply.id === undefined ? undefined : await findApproval(scope, reply.id)
  const others = named && reply.word ? await Promise.all(onlyIds(reply.rest).map((id) => findApproval(scope, id))) : []
  if (named && others.length > 0 && others.every((one) => one !== undefined)) {
    const each = [named, ...others].map((one) => attempt(said, one, answerIn(reply, '', one)))
    return async (tx) => {
      const warnings: string[] = []
      for (const answer of each) warnings.push(...(await answer(tx)))
      return warnings
    }
  }
  if (named && (reply.word || named.questions !== null)) return attempt(said, named, answerIn(reply, reply.rest, named))
  if (!reply.word && !isNumbers(reply.afterWord) && said.replyTo === undefined) return undefined

  const open = (await openApprovals(scope).execute()).filter((approval) => mayAnswer(said.author, approval))
  const direct = open.find(
    (approval) => said.author.kind === 'human' && messagesOf(approval).includes(said.replyTo ?? 0),
  )
  // A reply to some other message, such as an earlier request, is about that one.
  const candidates = open.filter(
    (approval) => said.replyTo === undefined || messagesOf(approval).includes(said.replyTo),
  )
  const target = direct ?? (await askedHere(scope, candidates, said.conversation))
  if (!target || !(reply.word || (target.questions !== null && (direct || isNumbers(reply.afterWord)))))
    return undefined

  // "Yes, but…" or a mistyped id must not allow anything, so without an id only the bare word does.
  const isHedged = reply.word !== undefined && reply.word !== 'deny' && reply.afterWord !== ''
  const isClear = direct || (open.length === 1 && !(await anyJustClosed(scope, said.author)))
  if (isClear && !isHedged && !givesConsent(reply, target))
    return attempt(said, target, answerIn(reply, reply.afterWord, target))
  if (isHedged && reply.id === undefined) return undefined
  const ids = open.map(({ id }) => id).join(', ')
  return refusal(
    said,
    new BullpenError('invalid_input', 'That answered nothing: it needs the id of a request.', `Open: ${ids}.`),
  )
}

/** Consent to work with no sandbox is never given by a word that may have been meant for something else. */
function givesConsent({ word }: Reply, approval: JoinedApproval): boolean {
  return hasUnsandboxed(grantsOf(approval)) && (word === 'always' || (word === 'allow' && isOffer(approval)))
}

function answerIn({ word }: Reply, rest: string, approval: JoinedApproval): Answer {
  const text = clip(rest, 4000)
  if (word === 'deny') return { allow: false, reason: text }
  if (approval.questions !== null) return { allow: true, answer: text }
  // Only the bare word widens an answer: "everywhere but production" is a remark.
  const lasts = word === 'always' || isOffer(approval)
  if (lasts && /^(--)?everywhere[.!]?$/i.test(text)) return { allow: true, everywhere: true }
  return { allow: true, always: word === 'always', reason: text }
}

async function askedHere({ db }: Scope, open: JoinedApproval[], { channel }: Conversation) {
  const seqs = open.flatMap(messagesOf)
  if (seqs.length === 0) return undefined
  const here = await db
    .selectFrom('messages')
    .select('seq')
    .where('seq', 'in', seqs)
    .where('channel_id', '=', channel.id)
    .execute()
  return open.find((approval) => here.some(({ seq }) => messagesOf(approval).includes(seq)))
}

/** A late "y" was meant for the request that has just gone, and must not approve the next one. */
async function anyJustClosed({ db, now, settings }: Scope, member: MemberRow): Promise<boolean> {
  const recent = await db
    .selectFrom('approvals')
    .selectAll()
    .where('closed_at', '>', now - Math.ceil(settings.lateAnswerSeconds * 1000))
    .execute()
  return recent.some((approval) => mayAnswer(member, approval) && messagesOf(approval).length > 0)
}

function attempt(said: Post, approval: JoinedApproval, answer: Answer): Consume {
  return async (tx) => {
    try {
      const { state } = await decide(tx, said.author, approval, answer)
      return state === 'open' ? [`Your own permissions do not allow that, so ${approval.id} has gone to an owner.`] : []
    } catch (error) {
      if (!hasCode(error, 'forbidden', 'conflict', 'invalid_input')) throw error
      return refusal(said, error)(tx)
    }
  }
}

/** Not every surface shows a send's warnings, so the conversation is told too. */
function refusal({ conversation }: Post, error: BullpenError): Consume {
  return async (tx) => {
    await postNotice(tx, conversation, explain(error))
    return [explain(error)]
  }
}
