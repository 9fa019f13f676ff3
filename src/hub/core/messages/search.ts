import { onCode } from '../../../protocol/core/errors.ts'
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

async function indexSome(tx: Tx): Promise<void> {
  const rows = await unindexed(tx)
    .leftJoin('threads', (on) => on.onRef('threads.id', '=', 'messages.thread_id').on('main_line', '=', 1))
    .select(['seq', 'text', 'details', 'action', 'artifacts', 'threads.title'])
    .limit(MESSAGES_PER_STEP)
    .execute()
  const last = rows.at(-1)
  if (!last) return
  const documents = rows.map(({ seq, ...parts }) => ({ seq, terms: documentTerms(Object.values(parts).join(' ')) }))
  await tx.search.add(tx.db, documents)
  await tx.db.updateTable('meta').set({ value: last.seq }).where('key', '=', 'indexed_seq').execute()
}

/** Reading goes on when the disk is full, without the bookkeeping that comes with it. */
export const unlessDiskFull = onCode(['storage_failed'], () => undefined)

export async function search(call: Call, input: Parsed<'messages.search'>): Promise<Message[]> {
  await updateIndex(call).catch(unlessDiskFull)
  const scope = call.read()
  const terms = queryTerms(input.query)
  if (terms.length === 0) return []

  let query = selectMessages(scope)
    .innerJoin(scope.search.matching(terms).as('hits'), 'hits.seq', 'messages.seq')
    .where(visibleChannels(call.caller))
  if (input.in) {
    const conversation = await readable(scope, call.caller, input.in)
    if (!conversation) return []
    query = query.where('messages.channel_id', '=', conversation.channel.id)
    if (conversation.thread !== null) query = query.where('messages.thread_id', '=', conversation.thread)
  }
  if (input.author) query = query.where('messages.author_id', '=', (await getMember(scope, input.author)).id)
  if (input.before) query = query.where('hits.seq', '<', messageId.parse(input.before))
  return (await query.orderBy('hits.seq', 'desc').limit(input.limit).execute()).map(toMessage)
}
