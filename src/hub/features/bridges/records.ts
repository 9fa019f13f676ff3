import { BullpenError } from '../../../protocol/core/errors.ts'
import type { Bridge, ChatService } from '../../../protocol/features/bridges/index.ts'
import type { Json, MemberRow, Millis } from '../../../store/schema.ts'
import { TEAM } from '../../core/audience.ts'
import { dmPeerId } from '../../core/channels/conversations.ts'
import { getMember } from '../../core/members.ts'
import type { Scope, Tx } from '../../core/scope.ts'

export interface BridgeRow {
  service: ChatService
  secrets: Json
  /** The credential of the guest under whose name strangers' words are shown. */
  guest_hash: string
  /** Null until the service has accepted the tokens. */
  bot: string | null
  last_error: string | null
  /** How far the log has been taken into the outbox. */
  seq: number
}

export interface LinkRow {
  service: ChatService
  channel_id: string
  chat: string
  /** Null until the service has confirmed the chat. */
  title: string | null
  error: string | null
  /** Whose DM it is. */
  member_id: string | null
  /** The place in the log at which it was made. Nothing earlier is mirrored. */
  since: number
  /** The last message that came from there. */
  cursor: string | null
}

/** A message here and its counterpart there. */
export interface MirrorRow {
  service: ChatService
  chat: string
  remote_id: string
  message_seq: number
  thread_id: number | null
  remote_thread: string | null
  /** `theirs` was written there. */
  kind: 'text' | 'file' | 'theirs'
  /** Of one of theirs: the service's stamp on the last edit that has been dealt with. */
  edited: string | null
}

/** It names a message and holds none of its words, so that nothing which has been erased is sent. */
export interface LetterRow {
  id: number
  service: ChatService
  chat: string
  action: 'post' | 'upload' | 'edit' | 'delete'
  message_seq: number
  attachment: string | null
  attempts: number
  /** The attempts that the service has not refused. Any of them may have got through. */
  unanswered: number
  due_at: Millis
}

declare module '../../../store/schema.ts' {
  interface Schema {
    bridges: BridgeRow
    bridge_codes: { hash: string; service: ChatService; member_id: string; expires_at: Millis }
    /** `chat` is the account's private one with the bot, and `cursor` the last message from there. */
    bridge_accounts: {
      service: ChatService
      account: string
      member_id: string
      credential_hash: string
      chat: string
      cursor: string | null
    }
    bridge_links: LinkRow
    bridge_messages: MirrorRow
    bridge_outbox: LetterRow
  }
}

export const recipientOf = (service: ChatService, account: string) => `${service} ${account}`

/** The idempotency key of a message that was written there. */
export const keyOf = (service: ChatService, chat: string, remoteId: string) => `bridge ${service} ${chat} ${remoteId}`

export function findBridge({ db }: Scope, service: ChatService): Promise<BridgeRow | undefined> {
  return db.selectFrom('bridges').selectAll().where('service', '=', service).executeTakeFirst()
}

export async function getBridge(scope: Scope, service: ChatService): Promise<BridgeRow> {
  const row = await findBridge(scope, service)
  if (row) return row
  throw new BullpenError(
    'not_found',
    `There is no bridge to ${service}.`,
    `An owner adds one: \`bullpen bridge add ${service}\`.`,
  )
}

export function announceBridge(tx: Tx, service: ChatService): void {
  tx.emit({ type: 'bridge.changed', service }, TEAM)
}

/** Those whose member has not been locked out since. */
export function selectAccounts({ db }: Pick<Scope, 'db'>, service: ChatService) {
  return db
    .selectFrom('bridge_accounts')
    .innerJoin('credentials', 'credentials.hash', 'bridge_accounts.credential_hash')
    .innerJoin('members', 'members.id', 'bridge_accounts.member_id')
    .selectAll('bridge_accounts')
    .select('members.name')
    .where('service', '=', service)
}

/** Takes away all that the member's account there could do or be sent. */
export async function unlinkAccount({ db }: Tx, service: ChatService, memberId: string): Promise<void> {
  const own = db.deleteFrom('bridge_accounts').where('service', '=', service).where('member_id', '=', memberId)
  for (const { account, credential_hash, chat } of await own.returningAll().execute()) {
    await db.deleteFrom('credentials').where('hash', '=', credential_hash).execute()
    await db.deleteFrom('notices').where('recipient', '=', recipientOf(service, account)).execute()
    for (const table of ['bridge_links', 'bridge_outbox'] as const)
      await db.deleteFrom(table).where('service', '=', service).where('chat', '=', chat).execute()
  }
}

/** Of the DMs, the viewer is shown only their own. */
export async function viewBridge(
  scope: Scope,
  viewer: MemberRow,
  { service, bot, last_error }: BridgeRow,
): Promise<Bridge> {
  const { db } = scope
  const rows = await db
    .selectFrom('bridge_links')
    .innerJoin('channels', 'channels.id', 'bridge_links.channel_id')
    .selectAll('channels')
    .select(['title', 'member_id'])
    .where('service', '=', service)
    .execute()
  const links: Bridge['links'] = []
  for (const row of rows.filter(({ title, member_id }) => title !== null && (member_id ?? viewer.id) === viewer.id)) {
    const conversation = row.name ?? `@${(await getMember(scope, dmPeerId(row, viewer.id) ?? '')).name}`
    links.push({ conversation, chat: row.title ?? '' })
  }
  const letters = await db.selectFrom('bridge_outbox').select('id').where('service', '=', service).execute()
  const members = (await selectAccounts(scope, service).execute()).map(({ name }) => name)
  return { service, bot, links, members, waiting: letters.length, lastError: last_error }
}
