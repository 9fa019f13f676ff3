import { quote } from '../../../protocol/core/envelope.ts'
import type { Thread } from '../../../protocol/core/records.ts'
import type { Output, Parsed } from '../../../protocol/operations.ts'
import type { ChannelRow } from '../../../store/schema.ts'
import { addressFor, assertMayPost, assertOpen, getThread } from '../../core/channels/conversations.ts'
import { announceThread, titleFrom, viewThread } from '../../core/channels/threads.ts'
import { threadId } from '../../core/ids.ts'
import { postNotice } from '../../core/messages/notices.ts'
import { send } from '../../core/operations/send.ts'
import type { Caller, Tx } from '../../core/scope.ts'
import { assertParticipant } from './decide.ts'
import { currentAfter } from './records.ts'

/** A follow-up only ever points at an older thread or at a decided one, so a lineage has no cycle. */
export async function split(
  tx: Tx,
  caller: Caller,
  { thread: from, ...draft }: Parsed<'threads.split'>,
): Promise<Output<'threads.split'>> {
  const origin = await getThread(tx, caller, from)
  const { channel } = assertMayPost(caller, origin)
  const current = origin.lock === 'decided' ? (await currentAfter(tx, origin.thread)).thread_id : null
  const old = await viewThread(tx, current ?? origin.thread)
  const sent = await send(tx, caller, {
    ...draft,
    to: await addressFor(tx, caller.id, { channel, thread: null }),
    title: draft.title ?? (current === null ? titleFrom(draft.text) : old.title),
    tags: draft.tags ?? old.tags,
  })

  // A repeat gives the thread of the first call, which must stay as it is.
  const opened = await tx.db
    .updateTable('threads')
    .set({ split_from: origin.thread, supersedes: current })
    .where('id', '=', threadId.parse(sent.threadId ?? old.id))
    .where('id', '>', origin.thread)
    .where('split_from', 'is', null)
    .where('state', '=', 'open')
    .returning('id')
    .executeTakeFirst()
  if (opened) await announceWithReviewed(tx, opened.id, channel)
  if (current !== null && current !== origin.thread) {
    sent.warnings.push(`${from} was superseded already, so this follows ${old.id}, the current decision.`)
  }
  return sent
}

export async function close(tx: Tx, caller: Caller, { id, summary }: Parsed<'threads.close'>): Promise<Thread> {
  const conversation = await getThread(tx, caller, id)
  const { channel, thread } = conversation
  assertOpen(conversation)
  await assertParticipant(tx, caller, thread, 'close')
  await postNotice(tx, conversation, `${caller.name} closed this thread: ${quote(summary)}`)
  await tx.db.updateTable('threads').set({ state: 'closed', summary }).where('id', '=', thread).execute()
  return announceWithReviewed(tx, thread, channel)
}

export async function reopen(tx: Tx, caller: Caller, { id }: Parsed<'threads.reopen'>): Promise<Thread> {
  const conversation = await getThread(tx, caller, id)
  const { channel, thread, lock } = conversation
  if (lock !== 'closed') {
    assertOpen(conversation)
    return viewThread(tx, thread)
  }
  await assertParticipant(tx, caller, thread, 'reopen')
  await tx.db.updateTable('threads').set({ state: 'open', summary: null }).where('id', '=', thread).execute()
  await postNotice(tx, { channel, thread }, `${caller.name} reopened this thread.`)
  return announceWithReviewed(tx, thread, channel)
}

/** Whether a decision is under review depends on its follow-ups. */
async function announceWithReviewed(tx: Tx, id: number, channel: ChannelRow): Promise<Thread> {
  const thread = await announceThread(tx, id, channel)
  if (thread.supersedes) await announceThread(tx, threadId.parse(thread.supersedes), channel)
  return thread
}
