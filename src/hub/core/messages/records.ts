import { isoTime } from '../../../lib/time.ts'
import { ALERTS_CHANNEL } from '../../../protocol/core/names.ts'
import type { Attachment, Message } from '../../../protocol/core/records.ts'
import { maskSecrets } from '../../../protocol/core/secrets.ts'
import { type GatewayFields, NO_GATEWAY_FIELDS } from '../../../protocol/gateway-fields.ts'
import { insertRows } from '../../../store/insert-rows.ts'
import { prepared } from '../../../store/prepared.ts'
import type { Db, MemberRow, MessageRow } from '../../../store/schema.ts'
import { maySee } from '../audience.ts'
import { startCursor } from '../channels/channels.ts'
import { placeOf } from '../channels/conversations.ts'
import { dmOf, withDmNames } from '../channels/dm-names.ts'
import { messageId, threadId } from '../ids.ts'
import type { Content, Draft, Placed } from '../message-types.ts'
import type { Scope, Tx } from '../scope.ts'

/** Stores a message and announces it. Who it wakes is the caller's business. */
export async function insertMessage(tx: Tx, draft: Draft): Promise<MessageRow> {
  const { text, details, action } = asStored(draft)
  const { author, conversation, lineage = { hop: 0 } } = draft
  const seq = tx.nextSeq()
  const row: MessageRow = {
    seq,
    ...placeOf(conversation),
    main_line: conversation.thread === null || draft.opensThread ? 1 : 0,
    author_id: author.id,
    kind: draft.kind,
    intent: draft.intent,
    text,
    details: details ?? null,
    action: action ?? null,
    artifacts: draft.artifacts?.length ? JSON.stringify(draft.artifacts) : null,
    attachments: draft.files?.length ? JSON.stringify(draft.files) : null,
    gateway_fields: draft.gatewayFields ? JSON.stringify(draft.gatewayFields) : null,
    reply_to: draft.replyTo ?? null,
    hop: lineage.hop,
    chain: lineage.chain ?? seq,
    turn_id: lineage.turnId ?? null,
    idempotency_key: draft.idempotencyKey ?? null,
    created_at: tx.now,
    edited_at: null,
    deleted_at: null,
    routine: (draft.routine ?? (draft.kind === 'notice' && conversation.channel.name !== ALERTS_CHANNEL)) ? 1 : 0,
  }
  const [, stored] = await Promise.all([insertRows(tx.db, 'messages', [row]), messageRow(tx, seq)])
  if (row.thread_id !== null) await startCursor(tx, author.id, row.channel_id, row.thread_id, seq)
  tx.emit({ type: 'message.posted', message: toMessage(stored) }, conversation.channel.audience, seq)
  return row
}

/** Only a person may put a secret on the record, and only in their own words. */
export function asStored({
  author,
  kind,
  text,
  details,
  action,
  isMasked,
}: Pick<Draft, 'author' | 'kind' | 'isMasked' | keyof Content>): Content {
  if (isMasked || (author.kind === 'human' && kind !== 'notice')) return { text, details, action }
  return { text: maskSecrets(text), details: details && maskSecrets(details), action: action && maskSecrets(action) }
}

export function selectMessages({ db }: Pick<Scope, 'db'>) {
  return db
    .selectFrom('messages')
    .innerJoin('members as author', 'author.id', 'messages.author_id')
    .innerJoin('channels', 'channels.id', 'messages.channel_id')
    .$call(withDmNames)
    .leftJoin('threads', 'threads.id', 'messages.thread_id')
    .selectAll('messages')
    .select(['author.name as author', 'author.kind as author_kind', 'author.role as author_role'])
    .select(['channels.name as channel', 'channels.audience', 'threads.title'])
}

export type MessageQuery = ReturnType<typeof selectMessages>
export type JoinedMessage = Awaited<ReturnType<MessageQuery['execute']>>[number]

/** The messages of one conversation. A main line also shows the message that opened each thread. */
export function messagesIn(scope: Pick<Scope, 'db'>, place: Placed): MessageQuery {
  const query = selectMessages(scope)
  if (place.thread_id !== null) return query.where('messages.thread_id', '=', place.thread_id)
  return query.where('messages.channel_id', '=', place.channel_id).where('messages.main_line', '=', 1)
}

const latestIn = (db: Db, place: Placed) => messagesIn({ db }, place).orderBy('messages.seq', 'desc').limit(1)
const latestInThread = prepared(latestIn)
const latestInMainLine = prepared((db, { channel_id }: Placed) => latestIn(db, { channel_id, thread_id: null }))

export async function latestMessage({ db }: Scope, place: Placed): Promise<JoinedMessage | undefined> {
  return (await (place.thread_id === null ? latestInMainLine : latestInThread)(db, place))[0]
}

export function toMessage(row: JoinedMessage): Message {
  return {
    id: messageId.format(row.seq),
    channel: row.channel,
    dm: dmOf(row),
    threadId: threadId.formatOrNull(row.thread_id),
    title: row.main_line ? row.title : null,
    author: row.author,
    authorId: row.author_id,
    authorKind: row.author_role === 'guest' ? 'guest' : row.author_kind,
    kind: row.kind,
    intent: row.intent,
    text: row.text,
    details: row.details,
    action: row.action,
    artifacts: row.artifacts ? (JSON.parse(row.artifacts) as string[]) : [],
    attachments: row.attachments ? (JSON.parse(row.attachments) as Attachment[]) : [],
    ...NO_GATEWAY_FIELDS,
    ...(row.gateway_fields && (JSON.parse(row.gateway_fields) as GatewayFields)),
    replyTo: messageId.formatOrNull(row.reply_to),
    hop: row.hop,
    createdAt: isoTime(row.created_at),
    editedAt: row.edited_at === null ? null : isoTime(row.edited_at),
    deletedAt: row.deleted_at === null ? null : isoTime(row.deleted_at),
  }
}

const messageAt = prepared((db, { seq }: { seq: number }) => selectMessages({ db }).where('messages.seq', '=', seq))

/** A message that another row refers to, whoever may see it. */
export async function messageRow({ db }: Scope, seq: number): Promise<JoinedMessage> {
  const [row] = await messageAt(db, { seq })
  if (!row) throw messageId.missing(messageId.format(seq))
  return row
}

/** Loads messages at once, and gives a way to look each one up. */
export async function loadMessages(scope: Pick<Scope, 'db'>, seqs: number[]): Promise<(seq: number) => Message> {
  const rows = seqs.length ? await selectMessages(scope).where('messages.seq', 'in', seqs).execute() : []
  const bySeq = new Map(rows.map((row) => [row.seq, toMessage(row)]))
  return (seq) => {
    const message = bySeq.get(seq)
    if (!message) throw messageId.missing(messageId.format(seq))
    return message
  }
}

/** A message that the viewer may not see does not exist for them. */
export async function getMessage(scope: Scope, viewer: MemberRow, id: string): Promise<JoinedMessage> {
  const [row] = await messageAt(scope.db, { seq: messageId.parse(id) })
  if (!row || !maySee(viewer, row.audience)) throw messageId.missing(id)
  return row
}

export async function sentWithKey({ db }: Scope, author: MemberRow, key?: string): Promise<MessageRow | undefined> {
  if (key === undefined) return undefined
  const own = db.selectFrom('messages').selectAll().where('author_id', '=', author.id)
  return own.where('idempotency_key', '=', key).executeTakeFirst()
}
