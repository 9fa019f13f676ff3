import { quote } from '../../../protocol/core/envelope.ts'
import { BullpenError } from '../../../protocol/core/errors.ts'
import type { Decision } from '../../../protocol/features/decisions/decision.ts'
import type { Parsed } from '../../../protocol/operations.ts'
import type { ChannelRow, MessageRow } from '../../../store/schema.ts'
import { exactlyAt } from '../../core/channels/conversations.ts'
import { announceThread, loadTags, openThread, setTags, titleFrom } from '../../core/channels/threads.ts'
import { findDeliveryOf } from '../../core/deliveries/records.ts'
import { messageId, threadId } from '../../core/ids.ts'
import { postNotice } from '../../core/messages/notices.ts'
import { getMessage } from '../../core/messages/records.ts'
import { reindexing, rename } from '../../core/messages/search.ts'
import type { Caller, Scope, Tx } from '../../core/scope.ts'
import { assertMayChange } from '../../core/turns/origin.ts'
import { indexDecision } from './index-decision.ts'
import { currentAfter, viewDecision } from './records.ts'

type Decide = Parsed<'threads.decide'>

/** Writers run one at a time, so of two racing decisions the second finds the thread decided. */
export async function decide(tx: Tx, caller: Caller, input: Decide): Promise<Decision> {
  if (threadId.matches(input.message)) {
    const hint = `Give the message that is the decision. \`bullpen read ${input.message}\` shows their ids.`
    throw new BullpenError('invalid_input', `${input.message} is a thread, not a message.`, hint)
  }
  const message = await getMessage(tx, caller, input.message)
  const { channel, thread: existing, lock } = await exactlyAt(tx, message)
  if (existing !== null && lock === 'decided') throw alreadyDecided(await viewDecision(tx, existing))
  if (message.kind === 'notice') {
    throw new BullpenError('invalid_input', `${input.message} is a notice from the hub, and cannot be a decision.`)
  }
  await (existing === null ? assertInvolved(tx, caller, message) : assertParticipant(tx, caller, existing, 'decide'))
  await assertMayChange(tx, caller, 'Deciding')

  const thread = existing ?? (await ownThread(tx, caller, message, channel, input))
  if (input.tags) await setTags(tx, thread, [...(await loadTags(tx, [thread]))(thread), ...input.tags])
  if (input.title !== undefined) await rename(tx, thread, input.title)
  const { supersedes } = await tx.db
    .updateTable('threads')
    .set({ state: 'decided' })
    .where('id', '=', thread)
    .returning('supersedes')
    .executeTakeFirstOrThrow()
  const place =
    supersedes === null ? { lineage: thread, position: 0 } : await supersede(tx, supersedes, thread, channel)
  await tx.db
    .insertInto('decisions')
    .values({ thread_id: thread, message_seq: message.seq, ...place, decided_by: caller.id, decided_at: tx.now })
    .execute()

  const decision = await viewDecision(tx, thread)
  await indexDecision(tx, place.lineage, decision, message)
  await announceThread(tx, thread, channel)
  tx.emit({ type: 'thread.decided', decision }, channel.audience)
  const replaces = decision.supersedes ? ` It supersedes ${decision.supersedes}.` : ''
  const text = `${caller.name} decided ${decision.threadId} ${quote(decision.title)} with ${decision.messageId}.`
  await postNotice(tx, { channel, thread: null }, `${text}${replaces} The thread is locked.`)
  return decision
}

async function ownThread(tx: Tx, caller: Caller, message: MessageRow, channel: ChannelRow, { title }: Decide) {
  const { thread } = await openThread(tx, caller, channel, { title: title ?? titleFrom(message.text), tags: [] })
  const moved = tx.db.updateTable('messages').set({ thread_id: thread }).where('seq', '=', message.seq)
  await reindexing(tx, message.seq, () => moved.execute())
  return thread
}

/** Puts a thread at the head of a lineage. Other follow-ups of the old head now stand to replace this one. */
async function supersede(tx: Tx, earlier: number, thread: number, channel: ChannelRow) {
  const { thread_id: old, lineage, position } = await currentAfter(tx, earlier)
  await tx.db.updateTable('decisions').set({ superseded_by: thread }).where('thread_id', '=', old).execute()
  const rivals = await tx.db
    .updateTable('threads')
    .set({ supersedes: thread })
    .where('supersedes', '=', old)
    .where('state', '!=', 'decided')
    .returning(['id', 'state'])
    .execute()
  await announceThread(tx, old, channel)
  for (const { id, state } of rivals) {
    await announceThread(tx, id, channel)
    const text = `${threadId.format(thread)} has superseded ${threadId.format(old)}. A decision here would replace that one.`
    if (state === 'open') await postNotice(tx, { channel, thread: id }, text)
  }
  return { lineage, position: position + 1 }
}

export async function assertParticipant(scope: Scope, caller: Caller, thread: number, verb: string): Promise<void> {
  if (caller.role === 'owner') return
  const said = scope.db.selectFrom('messages').select('seq').where('thread_id', '=', thread)
  if (await said.where('author_id', '=', caller.id).limit(1).executeTakeFirst()) return
  const id = threadId.format(thread)
  throw new BullpenError('forbidden', `Only an owner, or someone who has written in ${id}, can ${verb} it.`)
}

/** On a main line, the participants are the message's author and those whom it addresses or answers. */
async function assertInvolved(scope: Scope, caller: Caller, message: MessageRow): Promise<void> {
  if (caller.role === 'owner' || message.author_id === caller.id) return
  const delivery = await findDeliveryOf(scope, message.seq, caller.id)
  if (delivery && delivery.cause !== 'policy' && delivery.cause !== 'digest') return
  const id = messageId.format(message.seq)
  throw new BullpenError('forbidden', `Only an owner, its author or someone whom it addresses can decide ${id}.`)
}

function alreadyDecided({ threadId: id, decidedBy, messageId: message }: Decision): BullpenError {
  const hint = `To revisit the decision, split the thread: \`bullpen split ${id} TEXT\`.`
  return new BullpenError('conflict', `${decidedBy} has already decided ${id}, with ${message}.`, hint)
}
