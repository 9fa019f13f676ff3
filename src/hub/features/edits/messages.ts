import { DELETED } from '../../../protocol/core/records.ts'
import type { MemberRow, MessageRow } from '../../../store/schema.ts'
import { maySee } from '../../core/audience.ts'
import { conversationAt } from '../../core/channels/conversations.ts'
import { announceThread, loadTags, setTags, titleFrom } from '../../core/channels/threads.ts'
import { type Erasure, mapProse, rewriteEvents, scrubbed } from '../../core/erasure.ts'
import { messageId, threadId } from '../../core/ids.ts'
import { type JoinedMessage, messageRow, selectMessages, toMessage } from '../../core/messages/records.ts'
import { reindexing, rename } from '../../core/messages/search.ts'
import type { Tx } from '../../core/scope.ts'

/** What the hub says about a message mostly comes straight after it, and may not have been indexed yet. */
const NEXT_MESSAGES = 200
const NAMED = 5

export function rewrite(tx: Tx, seq: number, changes: Partial<MessageRow>): Promise<void> {
  return reindexing(tx, seq, () => tx.db.updateTable('messages').set(changes).where('seq', '=', seq).execute())
}

export async function announce(tx: Tx, seq: number, by: MemberRow): Promise<void> {
  const row = await messageRow(tx, seq)
  const type = row.deleted_at === null ? 'message.edited' : 'message.deleted'
  tx.emit({ type, message: toMessage(row), by: by.name, byId: by.id }, row.audience)
}

/** A thread's title is part of the message that opened it, and its follow-ups may have taken that title over. */
export async function retitle(tx: Tx, was: JoinedMessage, text: string, erasure: Erasure): Promise<void> {
  const { thread_id: own, title: old } = was
  if (own === null || old === null) return
  const edited = old === titleFrom(was.text) ? titleFrom(text) : erasure.scrub(old)
  const title = was.main_line ? (erasure.deleted ? DELETED : edited) : old
  const heirs = tx.db.selectFrom('threads').selectAll().where('channel_id', '=', was.channel_id).where('id', '>=', own)
  const threads = await heirs
    .where('title', '=', old)
    .where((eb) => eb('id', '=', own).or('split_from', 'is not', null))
    .execute()

  for (const thread of threads) {
    const { id } = thread
    const changes = scrubbed(thread, { title: () => title, summary: erasure.scrubRare })
    // An event may hold a title that the thread had before it was decided.
    const events = { seq: id, ids: [threadId.format(id)] }
    await rewriteEvents(tx, { ...events, types: ['thread.opened', 'thread.changed', 'thread.decided'] }, (data) =>
      isAbout(data, id)
        ? mapProse(
            mapProse(data, ['title'], () => title),
            ['summary', 'tags'],
            erasure.scrubRare,
          )
        : data,
    )
    await setTags(tx, id, (await loadTags(tx, [id]))(id).map(erasure.scrubRare))
    if (!changes) continue
    await rename(tx, id, title)
    await tx.db.updateTable('threads').set(changes).where('id', '=', id).execute()
    if (erasure.by) await announceThread(tx, id, (await conversationAt(tx, was)).channel)
  }
}

function isAbout(data: string, thread: number): boolean {
  const event = JSON.parse(data) as { thread?: { id: string }; decision?: { threadId: string } }
  return (event.thread?.id ?? event.decision?.threadId) === threadId.format(thread)
}

/**
 * Takes quotations out of what the hub and its services said about the message, and secrets out of what agents said.
 * People's messages and decided threads are never altered, so those that hold the words are named instead.
 */
export async function eraseFromOthers(tx: Tx, was: JoinedMessage, holders: number[], erasure: Erasure, by: MemberRow) {
  const next = tx.db.selectFrom('messages').select('seq').where('seq', '>', was.seq).orderBy('seq').limit(NEXT_MESSAGES)
  const seqs = new Set([...holders, ...(await next.execute()).map(({ seq }) => seq)])
  if (seqs.size === 0) return []
  const rows = await selectMessages(tx)
    .select('threads.state')
    .where('messages.seq', 'in', [...seqs])
    .where('deleted_at', 'is', null)
    .orderBy('messages.seq')
    .execute()

  const left: string[] = []
  for (const row of rows) {
    const isEarlier = row.seq < was.seq
    const isFixed = isEarlier || (row.kind !== 'notice' && (row.author_kind === 'human' || row.state === 'decided'))
    const scrub = isFixed ? (text: string) => text : isCopy(row, was) ? erasure.scrub : erasure.scrubRare
    const changes = scrubbed(row, { text: scrub, details: scrub, action: scrub, artifacts: scrub })
    if (changes) {
      await rewrite(tx, row.seq, { ...changes, edited_at: tx.now })
      await announce(tx, row.seq, by)
    }
    const text = `${changes?.text ?? row.text}\n${changes?.details ?? row.details ?? ''}`
    const holdsWords = isEarlier || erasure.scrub(text) !== text
    if (holdsWords && maySee(by, row.audience)) left.push(`${messageId.format(row.seq)} by ${row.author}`)
  }
  if (left.length === 0) return []
  const more = left.length > NAMED ? ` and ${left.length - NAMED} more` : ''
  return [`Some of the words are also in ${left.slice(0, NAMED).join(', ')}${more}, which can be deleted too.`]
}

/** Nobody may blank a notice elsewhere by sending its words and deleting them. */
function isCopy(row: JoinedMessage, was: JoinedMessage): boolean {
  if (row.kind !== 'notice' && row.author_kind !== 'service') return false
  const namesIt = new RegExp(`\\b${messageId.format(was.seq)}\\b`).test(`${row.text} ${row.details}`)
  return row.channel_id === was.channel_id || row.created_at === was.created_at || namesIt
}
