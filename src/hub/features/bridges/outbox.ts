import { ALERTS_CHANNEL } from '../../../protocol/core/names.ts'
import type { Message } from '../../../protocol/core/records.ts'
import type { ChatService } from '../../../protocol/features/bridges/index.ts'
import { lastSeq } from '../../../store/event-log.ts'
import { messageId, threadId } from '../../core/ids.ts'
import { alert } from '../../core/messages/notices.ts'
import { loadMessages } from '../../core/messages/records.ts'
import type { Access, Scope, Tx } from '../../core/scope.ts'
import { messagesOf } from '../approvals/records.ts'
import { partOf } from '../attachments/contents.ts'
import { findBridge, keyOf, type LetterRow, type MirrorRow, selectAccounts } from './records.ts'

const EVENTS_PER_BATCH = 500
/** With nothing to send, a bridge's place in the log is moved on only when it is this far behind. */
const LAG_EVENTS = 1000
/** How long a letter is its sender's alone. After a crash it waits this long. */
const LEASE_MS = 10_000
const LONGEST_WAIT_MS = 300_000
const ACTIONS = { 'message.posted': 'post', 'message.edited': 'edit', 'message.deleted': 'delete' } as const

export interface Letter extends LetterRow {
  message: Message
  /** Its counterparts there so far. */
  mirrors: MirrorRow[]
  /** The counterparts of the first message of its thread, and of the one that it replies to. */
  opener: MirrorRow | undefined
  parent: MirrorRow | undefined
}

/** What is to be sent to a chat service. It is filled from the event log, so no crash loses a message. */
export class BridgeOutbox {
  readonly #store: Access

  constructor(store: Access) {
    this.#store = store
  }

  async fill(service: ChatService): Promise<void> {
    const due = await lettersDue(this.#store.read(), service)
    if (!due || (due.letters.length === 0 && due.through - due.from < LAG_EVENTS && !due.isCut)) return
    await this.#store.write(async (tx) => {
      const { letters = [], through } = (await lettersDue(tx, service)) ?? {}
      for (const letter of letters)
        await tx.db
          .insertInto('bridge_outbox')
          .values({ ...letter, id: tx.nextSeq(), service, attempts: 0, unanswered: 0, due_at: tx.now })
          .execute()
      if (through) await tx.db.updateTable('bridges').set({ seq: through }).where('service', '=', service).execute()
    })
  }

  /** The oldest letter of a chat, if that is due. Each chat keeps its order, and none holds up another. */
  async take(service: ChatService): Promise<Letter | undefined> {
    if (!(await nextLetter(this.#store.read(), service))) return undefined
    return this.#store.write(async (tx) => {
      await dropUnlinked(tx, service)
      const row = await nextLetter(tx, service)
      if (!row) return undefined
      const counts = { attempts: row.attempts + 1, unanswered: row.unanswered + 1 }
      await tx.db
        .updateTable('bridge_outbox')
        .set({ ...counts, due_at: tx.now + LEASE_MS })
        .where('id', '=', row.id)
        .execute()
      const message = (await loadMessages(tx, [row.message_seq]))(row.message_seq)
      const mirrors = tx.db
        .selectFrom('bridge_messages')
        .selectAll()
        .where('service', '=', service)
        .where('chat', '=', row.chat)
      const texts = mirrors.where('kind', '!=', 'file').orderBy('message_seq')
      const [thread, replyTo] = [
        message.threadId && threadId.parse(message.threadId),
        message.replyTo && messageId.parse(message.replyTo),
      ]
      return {
        ...{ ...row, ...counts, message },
        mirrors: await mirrors.where('message_seq', '=', row.message_seq).execute(),
        opener: thread ? await texts.where('thread_id', '=', thread).executeTakeFirst() : undefined,
        parent: replyTo ? await texts.where('message_seq', '=', replyTo).executeTakeFirst() : undefined,
      }
    })
  }

  async *content(attachment: string): AsyncGenerator<Buffer> {
    const scope = this.#store.read()
    const row = await scope.db
      .selectFrom('attachments')
      .select('upload')
      .where('id', '=', attachment)
      .executeTakeFirst()
    for (let part = 0; row; part++) {
      const base64 = await partOf(scope, row.upload, part)
      if (!base64) return
      yield Buffer.from(base64, 'base64')
    }
  }

  sent(
    { id, service, chat, message_seq, message }: Letter,
    made?: Pick<MirrorRow, 'remote_id' | 'remote_thread' | 'kind'>,
  ): Promise<void> {
    return this.#store.write(async ({ db }) => {
      await db.deleteFrom('bridge_outbox').where('id', '=', id).execute()
      if (!made) return
      const thread_id = message.threadId ? threadId.parse(message.threadId) : null
      await db
        .insertInto('bridge_messages')
        .values({ service, chat, message_seq, thread_id, ...made })
        .onConflict((conflict) => conflict.doNothing())
        .execute()
    })
  }

  giveUp({ id, service, action, message }: Letter, why: string): Promise<void> {
    return this.#store.write(async (tx) => {
      await tx.db.deleteFrom('bridge_outbox').where('id', '=', id).execute()
      // If that is mirrored too, this must not set off another.
      if (message.channel !== ALERTS_CHANNEL)
        await alert(tx, `The bridge to ${service} could not ${action} ${message.id}. ${why}`)
    })
  }

  /** It is kept, however long the service refuses it. */
  async postpone(
    { id, attempts, unanswered }: Letter,
    refusal?: { retryAfterSeconds: number | undefined },
  ): Promise<void> {
    const waitMs =
      Math.ceil((refusal?.retryAfterSeconds ?? 0) * 1000) || Math.min(1000 * 2 ** attempts, LONGEST_WAIT_MS)
    await this.#store.write(({ db, now }) =>
      db
        .updateTable('bridge_outbox')
        .set({ due_at: now + waitMs, unanswered: refusal ? unanswered - 1 : unanswered })
        .where('id', '=', id)
        .execute(),
    )
  }
}

/** Nothing more is sent where a link has been taken away, or its member locked out, since it was queued. */
async function dropUnlinked(tx: Tx, service: ChatService): Promise<void> {
  const links = await liveLinks(tx, service)
  const queued = tx.db
    .selectFrom('bridge_outbox')
    .innerJoin('messages', 'messages.seq', 'bridge_outbox.message_seq')
    .where('service', '=', service)
  for (const { chat, channel_id } of await queued.select(['chat', 'channel_id']).distinct().execute()) {
    if (links.some((link) => link.chat === chat && link.channel_id === channel_id)) continue
    const ids = queued.select('bridge_outbox.id').where('chat', '=', chat).where('channel_id', '=', channel_id)
    await tx.db.deleteFrom('bridge_outbox').where('id', 'in', ids).execute()
  }
}

async function liveLinks(scope: Scope, service: ChatService) {
  const members = (await selectAccounts(scope, service).execute()).map(({ member_id }) => member_id)
  const links = await scope.db
    .selectFrom('bridge_links')
    .selectAll()
    .where('service', '=', service)
    .where('title', 'is not', null)
    .execute()
  return links.filter(({ member_id }) => member_id === null || members.includes(member_id))
}

function nextLetter({ db, now }: Scope, service: ChatService): Promise<LetterRow | undefined> {
  const firsts = db
    .selectFrom('bridge_outbox')
    .select(({ fn }) => fn.min('id').as('id'))
    .where('service', '=', service)
    .groupBy('chat')
  return db
    .selectFrom('bridge_outbox')
    .selectAll()
    .where('id', 'in', firsts)
    .where('due_at', '<=', now)
    .orderBy('id')
    .executeTakeFirst()
}

async function carriesApproval({ db }: Scope, seq: number): Promise<boolean> {
  const likely = await db.selectFrom('approvals').selectAll().where('messages', 'like', `%${seq}%`).execute()
  return likely.some((approval) => messagesOf(approval).includes(seq))
}

async function lettersDue(scope: Scope, service: ChatService) {
  const { db } = scope
  const [bridge, head] = [await findBridge(scope, service), await lastSeq(db)]
  if (!bridge || bridge.seq >= head) return undefined
  const links = await liveLinks(scope, service)
  const events = await db
    .selectFrom('events')
    .select(['seq', 'type', 'data'])
    .where('seq', '>', bridge.seq)
    .where('seq', '<=', head)
    .where('type', 'in', ['message.posted', 'message.edited', 'message.deleted'])
    .orderBy('seq')
    .limit(EVENTS_PER_BATCH)
    .execute()

  const letters: Pick<LetterRow, 'chat' | 'action' | 'message_seq' | 'attachment'>[] = []
  for (const { seq, type, data } of links.length > 0 ? events : []) {
    const message_seq = (JSON.parse(data ?? '{}') as { messageSeq?: number }).messageSeq ?? seq
    const action = ACTIONS[type as keyof typeof ACTIONS]
    const row = await db
      .selectFrom('messages')
      .select(['channel_id', 'idempotency_key', 'intent'])
      .where('seq', '=', message_seq)
      .executeTakeFirst()
    for (const { chat, member_id } of links.filter(
      (link) => link.channel_id === row?.channel_id && link.since < message_seq,
    )) {
      // What was written there is not sent back. Its deletion is, since an owner may have erased it here.
      if (action !== 'delete' && row?.idempotency_key?.startsWith(keyOf(service, chat, ''))) continue
      // A request comes to its person's chat anyway, with buttons.
      if (member_id && row?.intent === 'question' && (await carriesApproval(scope, message_seq))) continue
      letters.push({ chat, action, message_seq, attachment: null })
      const files =
        action === 'post'
          ? await db.selectFrom('attachments').select('id').where('message_seq', '=', message_seq).execute()
          : []
      for (const { id } of files) letters.push({ chat, action: 'upload', message_seq, attachment: id })
    }
  }
  const isCut = events.length === EVENTS_PER_BATCH
  return { letters, isCut, from: bridge.seq, through: isCut ? (events.at(-1)?.seq ?? head) : head }
}
