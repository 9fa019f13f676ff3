import { sql } from 'kysely'
import { BullpenError, onCode } from '../../../protocol/core/errors.ts'
import type { Message } from '../../../protocol/core/records.ts'
import type { Parsed } from '../../../protocol/operations.ts'
import { visibleChannels } from '../audience.ts'
import { readable } from '../channels/conversations.ts'
import { messageId } from '../ids.ts'
import { getMember } from '../members.ts'
import type { Access, Call, Scope, Tx } from '../scope.ts'
import { selectMessages, toMessage } from './records.ts'
import { documentTerms, queryTerms } from './search-terms.ts'

const MESSAGES_PER_STEP = 200

function unindexed({ db }: Scope) {
  return db
    .selectFrom('messages')
    .where('seq', '>', db.selectFrom('meta').select('value').where('key', '=', 'indexed_seq'))
    .orderBy('seq')
}

/** Messages are indexed behind the send, in short steps, and always before a search. */
export async function updateIndex({ read, write }: Access): Promise<void> {
  const newest = await read().db.selectFrom('messages').select('seq').orderBy('seq', 'desc').limit(1).executeTakeFirst()
  const behind = () =>
    unindexed(read())
      .select('seq')
      .where('seq', '<=', newest?.seq ?? 0)
      .limit(1)
      .executeTakeFirst()
  while (await behind()) await write(indexSome)
}

async function documentsOf(messages: ReturnType<typeof unindexed>) {
  const rows = await messages
    .leftJoin('threads', (on) => on.onRef('threads.id', '=', 'messages.thread_id').on('main_line', '=', 1))
    .select(['seq', 'text', 'details', 'action', 'artifacts', 'threads.title'])
    .limit(MESSAGES_PER_STEP)
    .execute()
  return rows.map(({ seq, ...parts }) => ({ seq, terms: documentTerms(Object.values(parts).join(' ')) }))
}

async function indexSome(tx: Tx): Promise<void> {
  const documents = await documentsOf(unindexed(tx))
  const last = documents.at(-1)
  if (!last) return
  await tx.search.add(tx.db, documents)
  await tx.db.updateTable('meta').set({ value: last.seq }).where('key', '=', 'indexed_seq').execute()
}

/** Every change to a message's words, or to the title that it carries, goes through here. */
export async function reindexing(tx: Tx, seq: number, change: () => Promise<unknown>): Promise<void> {
  const { db, search } = tx
  const indexed = db
    .selectFrom('messages')
    .where('seq', '=', seq)
    .where('seq', '<=', db.selectFrom('meta').select('value').where('key', '=', 'indexed_seq'))
  for (const document of await documentsOf(indexed)) await search.remove(db, document)
  await change()
  await search.add(db, await documentsOf(indexed))
}

/** Gives a thread another title. */
export async function rename(tx: Tx, thread: number, title: string): Promise<void> {
  const opener = await tx.db
    .selectFrom('messages')
    .select('seq')
    .where('thread_id', '=', thread)
    .where('main_line', '=', 1)
    .executeTakeFirst()
  await reindexing(tx, opener?.seq ?? 0, () =>
    tx.db.updateTable('threads').set({ title }).where('id', '=', thread).execute(),
  )
}

/** Some of the indexed messages before or after one that have all of these words, or longer words that start so. */
export async function holding(
  { db, search }: Scope,
  words: string,
  side: '<' | '>',
  seq: number,
  limit: number,
): Promise<number[]> {
  const terms = queryTerms(words)
  if (terms.length === 0) return []
  const hits = await db
    .selectFrom(search.matching(terms).as('hits'))
    .select('hits.seq')
    .where('hits.seq', side, seq)
    .limit(limit)
    .execute()
  return hits.map((hit) => hit.seq)
}

/** Reading goes on when the disk is full, without the bookkeeping that comes with it. */
export const unlessDiskFull = onCode(['storage_failed'], () => undefined)

export async function search(call: Call, input: Parsed<'messages.search'>): Promise<Message[]> {
  await updateIndex(call).catch(unlessDiskFull)
  const scope = call.read()
  const terms = queryTerms(input.query)
  const isFilterAlone = input.query.trim() === ''
  if (isFilterAlone && !input.in && !input.author)
    throw new BullpenError(
      'invalid_input',
      'There is nothing to search for.',
      'Give words, a conversation or an author.',
    )
  if (terms.length === 0 && !isFilterAlone) return []

  let query = selectMessages(scope).where(visibleChannels(call.caller)).where('deleted_at', 'is', null)
  // Ordering by the index's own column lets it stop at the first page.
  const order = sql.ref<number>(isFilterAlone ? 'messages.seq' : 'hits.seq')
  if (!isFilterAlone) query = query.innerJoin(scope.search.matching(terms).as('hits'), 'hits.seq', 'messages.seq')
  if (input.in) {
    const conversation = await readable(scope, call.caller, input.in)
    if (!conversation) return []
    query = query.where('messages.channel_id', '=', conversation.channel.id)
    if (conversation.thread !== null) query = query.where('messages.thread_id', '=', conversation.thread)
  }
  if (input.author) query = query.where('messages.author_id', '=', (await getMember(scope, input.author)).id)
  if (input.before) query = query.where(order, '<', messageId.parse(input.before))
  return (await query.orderBy(order, 'desc').limit(input.limit).execute()).map(toMessage)
}
