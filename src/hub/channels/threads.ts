import { BullpenError } from '../../protocol/errors.ts'
import type { Thread } from '../../protocol/records.ts'
import { insertRows } from '../../store/insert-rows.ts'
import type { ChannelRow, MemberRow } from '../../store/schema.ts'
import { visibleChannels } from '../audience.ts'
import { threadId } from '../ids.ts'
import { type Handlers, isoTime, reads, type Scope, type Tx, writes } from '../scope.ts'
import { type Conversation, readable, writable } from './conversations.ts'

export async function openThread(
  tx: Tx,
  author: MemberRow,
  channel: ChannelRow,
  { title, tags }: { title: string; tags: string[] },
): Promise<Conversation> {
  const id = tx.nextSeq()
  await tx.db
    .insertInto('threads')
    .values({ id, channel_id: channel.id, title, author_id: author.id, created_at: tx.now })
    .execute()
  await setTags(tx, id, tags)
  tx.emit({ type: 'thread.opened', thread: await viewThread(tx, id) }, channel.audience, id)
  return { channel, thread: id }
}

export const threadHandlers = {
  'threads.list': reads(async (scope, caller, input) => {
    let query = selectThreads(scope).where(visibleChannels(caller)).orderBy('threads.id', 'desc').limit(input.limit)
    if (input.in) {
      const conversation = await readable(scope, caller, input.in)
      if (!conversation) return []
      query = query.where('threads.channel_id', '=', conversation.channel.id)
    }
    if (input.before) query = query.where('threads.id', '<', threadId.parse(input.before))
    if (input.tag) {
      const tagged = scope.db.selectFrom('thread_tags').select('thread_id').where('tag', '=', input.tag.toLowerCase())
      query = query.where('threads.id', 'in', tagged)
    }
    return viewThreads(scope, query)
  }),

  'threads.update': writes(async (tx, caller, { id, title, tags }) => {
    const thread = threadId.parse(id)
    const { channel } = await writable(tx, caller, id)
    if (!title && !tags) throw new BullpenError('invalid_input', 'Give a title or tags to change.')
    if (title) await tx.db.updateTable('threads').set({ title }).where('id', '=', thread).execute()
    if (tags) await setTags(tx, thread, tags)
    const changed = await viewThread(tx, thread)
    tx.emit({ type: 'thread.changed', thread: changed }, channel.audience)
    return changed
  }),
} satisfies Partial<Handlers>

async function setTags(tx: Tx, thread: number, tags: string[]): Promise<void> {
  await tx.db.deleteFrom('thread_tags').where('thread_id', '=', thread).execute()
  const rows = [...new Set(tags.map((tag) => tag.toLowerCase()))].map((tag) => ({ thread_id: thread, tag }))
  await insertRows(tx.db, 'thread_tags', rows)
}

function selectThreads({ db }: Scope) {
  return db
    .selectFrom('threads')
    .innerJoin('channels', 'channels.id', 'threads.channel_id')
    .innerJoin('members as author', 'author.id', 'threads.author_id')
    .leftJoin('members as a', 'a.id', 'channels.dm_a')
    .leftJoin('members as b', 'b.id', 'channels.dm_b')
    .selectAll('threads')
    .select(['channels.name as channel', 'author.name as author', 'a.name as a', 'b.name as b'])
}

async function viewThreads(scope: Scope, query: ReturnType<typeof selectThreads>): Promise<Thread[]> {
  const rows = await query.execute()
  if (rows.length === 0) return []
  const ids = rows.map((row) => row.id)
  const tags = await scope.db
    .selectFrom('thread_tags')
    .selectAll()
    .where('thread_id', 'in', ids)
    .orderBy('tag')
    .execute()
  return rows.map(({ id, channel, a, b, title, author, created_at }) => ({
    id: threadId.format(id),
    channel,
    dm: a && b ? [a, b] : null,
    title,
    tags: tags.filter((row) => row.thread_id === id).map((row) => row.tag),
    author,
    createdAt: isoTime(created_at),
  }))
}

async function viewThread(scope: Scope, id: number): Promise<Thread> {
  const [thread] = await viewThreads(scope, selectThreads(scope).where('threads.id', '=', id))
  if (!thread) throw threadId.missing(threadId.format(id))
  return thread
}
