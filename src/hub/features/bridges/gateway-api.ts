import { sha256 } from '../../../lib/sha256.ts'
import { BullpenError } from '../../../protocol/core/errors.ts'
import type { ChatService } from '../../../protocol/features/bridges/index.ts'
import { prepared } from '../../../store/prepared.ts'
import { noteAct } from '../../core/audit.ts'
import { dmPeerId, writable } from '../../core/channels/conversations.ts'
import { delegate, findByHash } from '../../core/credentials.ts'
import { messageId, threadId } from '../../core/ids.ts'
import { getMember } from '../../core/members.ts'
import { insertMessage, sentWithKey } from '../../core/messages/records.ts'
import type { Access, Caller } from '../../core/scope.ts'
import {
  announceBridge,
  type BridgeRow,
  getBridge,
  keyOf,
  type LinkRow,
  type MirrorRow,
  selectAccounts,
  unlinkAccount,
} from './records.ts'

export { BridgeOutbox, type Letter } from './outbox.ts'
export { type BridgeRow, keyOf, recipientOf } from './records.ts'

/** After an outage, this many of a chat's messages are looked at for edits and deletions. */
const MOST_COMPARED = 200

const allBridges = prepared((db) => db.selectFrom('bridges').selectAll())

export interface Account {
  account: string
  chat: string
  cursor: string | null
  caller: Caller
}

/** A link, with the name that its conversation has for whoever writes there. */
export type Route = LinkRow & { address: string }

/** What the gateway of a bridge needs of the record, for all that comes from the service. */
export class Bridges {
  readonly #store: Access

  constructor(store: Access) {
    this.#store = store
  }

  list(): Promise<BridgeRow[]> {
    return allBridges(this.#store.read().db, {})
  }

  /** It is said only of the tokens that were tried, which may have been replaced meanwhile. */
  setHealth({ service, secrets }: BridgeRow, changes: Partial<Pick<BridgeRow, 'bot' | 'last_error'>>): Promise<void> {
    return this.#store.write(async (tx) => {
      await tx.db
        .updateTable('bridges')
        .set(changes)
        .where('service', '=', service)
        .where('secrets', '=', secrets)
        .execute()
      announceBridge(tx, service)
    })
  }

  async routes(service: ChatService): Promise<Route[]> {
    const scope = this.#store.read()
    const routes: Route[] = []
    for (const link of await scope.db.selectFrom('bridge_links').selectAll().where('service', '=', service).execute()) {
      const channel = await scope.db
        .selectFrom('channels')
        .selectAll()
        .where('id', '=', link.channel_id)
        .executeTakeFirstOrThrow()
      const address = channel.name ?? `@${(await getMember(scope, dmPeerId(channel, link.member_id ?? '') ?? '')).name}`
      routes.push({ ...link, address })
    }
    return routes
  }

  confirm(
    { service, channel_id }: LinkRow,
    answer: Partial<Pick<LinkRow, 'chat' | 'title' | 'error' | 'cursor'>>,
  ): Promise<void> {
    return this.#store.write(async (tx) => {
      const links = tx.db
        .selectFrom('bridge_links')
        .select('chat')
        .where('service', '=', service)
        .where('title', 'is not', null)
      const isTaken = await links.where('chat', '=', answer.chat ?? '').executeTakeFirst()
      const changes = isTaken ? { error: `${answer.title} is linked to another channel already.` } : answer
      await tx.db
        .updateTable('bridge_links')
        .set(changes)
        .where('service', '=', service)
        .where('channel_id', '=', channel_id)
        .execute()
      announceBridge(tx, service)
    })
  }

  async accounts(service: ChatService): Promise<Account[]> {
    const scope = this.#store.read()
    const accounts: Account[] = []
    for (const { account, chat, cursor, credential_hash } of await selectAccounts(scope, service).execute()) {
      const caller = await findByHash(scope.db, credential_hash)
      if (caller) accounts.push({ account, chat, cursor, caller })
    }
    return accounts
  }

  /** Uses a code up. It links the account only if that sent it in private, and then gives the member's name. */
  redeem(
    service: ChatService,
    code: string,
    account: string,
    privateChat: string | undefined,
  ): Promise<string | undefined> {
    return this.#store.write(async (tx) => {
      const { db } = tx
      const known = db.deleteFrom('bridge_codes').where('hash', '=', sha256(code)).where('service', '=', service)
      const found = await known.returningAll().executeTakeFirst()
      if (!found || found.expires_at <= tx.now || !privateChat) return undefined
      const member = await getMember(tx, found.member_id)
      const isLockedOut = !(await db
        .selectFrom('credentials')
        .select('hash')
        .where('member_id', '=', member.id)
        .executeTakeFirst())
      if (isLockedOut) return undefined
      const former = await db
        .selectFrom('bridge_accounts')
        .select('member_id')
        .where('service', '=', service)
        .where('account', '=', account)
        .executeTakeFirst()
      for (const id of [member.id, former?.member_id]) if (id) await unlinkAccount(tx, service, id)
      const credential_hash = await delegate(tx, member.id)
      await db
        .insertInto('bridge_accounts')
        .values({ service, account, member_id: member.id, credential_hash, chat: privateChat })
        .execute()
      noteAct(tx, member, `linked the ${service} account ${account}`)
      announceBridge(tx, service)
      return member.name
    })
  }

  async guest(service: ChatService): Promise<Caller> {
    const scope = this.#store.read()
    const guest = await findByHash(scope.db, (await getBridge(scope, service)).guest_hash)
    if (!guest) throw new BullpenError('forbidden', `The guest of ${service} has been locked out.`)
    return guest
  }

  /** Stores a stranger's words. They pass by every rule that could wake someone, or take them for an answer. */
  async postOutside(route: Route, remoteId: string, text: string, thread: string | null): Promise<string> {
    const author = await this.guest(route.service)
    const idempotencyKey = keyOf(route.service, route.chat, remoteId)
    return this.#store.write(async (tx) => {
      const earlier = await sentWithKey(tx, author, idempotencyKey)
      if (earlier) return messageId.format(earlier.seq)
      const conversation = await writable(tx, author, thread ?? route.address)
      const draft = { author, conversation, text, kind: 'message', intent: 'fyi', idempotencyKey } as const
      return messageId.format((await insertMessage(tx, draft)).seq)
    })
  }

  async sentWith(author: Caller, key: string): Promise<string | undefined> {
    const sent = await sentWithKey(this.#store.read(), author, key)
    return sent && messageId.format(sent.seq)
  }

  async mirrorOf(service: ChatService, chat: string, remoteId: string) {
    const row = await this.#store
      .read()
      .db.selectFrom('bridge_messages')
      .innerJoin('messages', 'messages.seq', 'bridge_messages.message_seq')
      .selectAll('bridge_messages')
      .select(['messages.channel_id', 'messages.author_id'])
      .where('service', '=', service)
      .where('chat', '=', chat)
      .where('remote_id', '=', remoteId)
      .executeTakeFirst()
    if (!row) return undefined
    const { kind, edited, channel_id, author_id, message_seq, thread_id } = row
    const thread = thread_id === null ? null : threadId.format(thread_id)
    return { kind, edited, channel_id, author_id, id: messageId.format(message_seq), thread }
  }

  /** The latest messages that were written in a chat there, and still stand here. */
  takenFrom(service: ChatService, chat: string) {
    return this.#store
      .read()
      .db.selectFrom('bridge_messages')
      .innerJoin('messages', 'messages.seq', 'bridge_messages.message_seq')
      .select(['remote_id as id', 'remote_thread as parent', 'edited'])
      .where('service', '=', service)
      .where('chat', '=', chat)
      .where('bridge_messages.kind', '=', 'theirs')
      .where('deleted_at', 'is', null)
      .orderBy('message_seq', 'desc')
      .limit(MOST_COMPARED)
      .execute()
  }

  async noteEdit(service: ChatService, chat: string, remoteId: string, edited: string): Promise<void> {
    await this.#store.write(({ db }) =>
      db
        .updateTable('bridge_messages')
        .set({ edited })
        .where('service', '=', service)
        .where('chat', '=', chat)
        .where('remote_id', '=', remoteId)
        .where((eb) => eb('edited', 'is', null).or('edited', '<', edited))
        .execute(),
    )
  }

  /** Records which message here one from there has become. */
  noteTaken(
    { service, chat }: Route,
    id: string,
    there: Pick<MirrorRow, 'remote_id' | 'remote_thread' | 'edited'>,
  ): Promise<void> {
    return this.#store.write(async ({ db }) => {
      const message_seq = messageId.parse(id)
      const thread_id = db.selectFrom('messages').select('thread_id').where('seq', '=', message_seq)
      await db
        .insertInto('bridge_messages')
        .values({ service, chat, ...there, message_seq, thread_id, kind: 'theirs' })
        .onConflict((conflict) => conflict.doNothing())
        .execute()
    })
  }

  /** Moves a chat's cursor on, or follows it to its new id. */
  updateChat(service: ChatService, chat: string, changes: { cursor: string } | { chat: string }): Promise<void> {
    return this.#store.write(async ({ db }) => {
      for (const table of ['bridge_links', 'chat' in changes ? 'bridge_outbox' : 'bridge_accounts'] as const)
        await db.updateTable(table).set(changes).where('service', '=', service).where('chat', '=', chat).execute()
    })
  }
}
