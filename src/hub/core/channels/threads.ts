import { oneLine } from '../../../lib/text.ts'
import { isoTime } from '../../../lib/time.ts'
import type { Thread } from '../../../protocol/core/records.ts'
import { insertRows } from '../../../store/insert-rows.ts'
import type { ChannelRow, MemberRow } from '../../../store/schema.ts'
import { hooks } from '../feature.ts'
import { threadId } from '../ids.ts'
import type { Conversation } from '../message-types.ts'
import type { Scope, Tx } from '../scope.ts'
import { dmOf, withDmNames } from './dm-names.ts'

const TITLE_CHARACTERS = 80

export async function openThread(
  tx: Tx,
  author: MemberRow,
  channel: ChannelRow,
  { title, tags }: { title: string; tags: string[] },
): Promise<Conversation & { thread: number }> {
  const id = tx.nextSeq()
  await tx.db
    .insertInto('threads')
    .values({ id, channel_id: channel.id, title, author_id: author.id, created_at: tx.now })
    .execute()
  await setTags(tx, id, tags)
  tx.emit({ type: 'thread.opened', thread: await viewThread(tx, id) }, channel.audience, id)
  return { channel, thread: id }
}

export async function announceThread(tx: Tx, id: number, channel: ChannelRow): Promise<Thread> {
  const thread = await viewThread(tx, id)
  tx.emit({ type: 'thread.changed', thread }, channel.audience)
  return thread
}

/** A title for a thread that was given none. */
export function titleFrom(text: string): string {
  return oneLine(text.trim().split('\n', 1)[0] ?? '', TITLE_CHARACTERS)
}

export async function setTags(tx: Tx, thread: number, tags: string[]): Promise<void> {
  await tx.db.deleteFrom('thread_tags').where('thread_id', '=', thread).execute()
  const rows = [...new Set(tags.map((tag) => tag.toLowerCase()))].map((tag) => ({ thread_id: thread, tag }))
  await insertRows(tx.db, 'thread_tags', rows)
}

/** A subquery for the ids of the threads that have a tag, in whatever letter case it is given. */
export function threadsTagged({ db }: Scope, tag: string) {
  return db.selectFrom('thread_tags').select('thread_id').where('tag', '=', tag.toLowerCase())
}

export function selectThreads({ db }: Scope) {
  return db
    .selectFrom('threads')
    .innerJoin('channels', 'channels.id', 'threads.channel_id')
    .innerJoin('members as author', 'author.id', 'threads.author_id')
    .$call(withDmNames)
    .selectAll('threads')
    .select(['channels.name as channel', 'author.name as author'])
}

export async function viewThreads(scope: Scope, query: ReturnType<typeof selectThreads>): Promise<Thread[]> {
  const rows = await query.execute()
  if (rows.length === 0) return []
  const ids = rows.map((row) => row.id)
  const tagsOf = await loadTags(scope, ids)
  const counts = await scope.db
    .selectFrom('messages')
    .select(({ fn }) => ['thread_id', fn.countAll<number>().as('count')])
    .where('thread_id', 'in', ids)
    .groupBy('thread_id')
    .execute()
  const replies = new Map(counts.map(({ thread_id, count }) => [thread_id, count - 1]))
  let threads = rows.map(
    ({ id, channel, title, author, state, summary, created_at, ...row }): Thread => ({
      id: threadId.format(id),
      channel,
      dm: dmOf(row),
      title,
      tags: tagsOf(id),
      author,
      state,
      summary,
      decision: null,
      replies: replies.get(id) ?? 0,
      splitFrom: threadId.formatOrNull(row.split_from),
      supersedes: threadId.formatOrNull(row.supersedes),
      supersededBy: null,
      underReview: false,
      createdAt: isoTime(created_at),
    }),
  )
  for (const hook of hooks(scope, 'describeThreads')) threads = await hook(scope, threads)
  return threads
}

/** Loads the tags of these threads at once, and gives a way to look them up. */
export async function loadTags({ db }: Scope, ids: number[]): Promise<(id: number) => string[]> {
  const query = db.selectFrom('thread_tags').selectAll().where('thread_id', 'in', ids).orderBy('tag')
  const rows = ids.length > 0 ? await query.execute() : []
  return (id) => rows.filter((row) => row.thread_id === id).map((row) => row.tag)
}

export async function viewThread(scope: Scope, id: number): Promise<Thread> {
  const [thread] = await viewThreads(scope, selectThreads(scope).where('threads.id', '=', id))
  if (!thread) throw threadId.missing(threadId.format(id))
  return thread
}
