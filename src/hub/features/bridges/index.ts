import { randomBytes } from 'node:crypto'
import { sha256 } from '../../../lib/sha256.ts'
import { isoTime } from '../../../lib/time.ts'
import { BullpenError } from '../../../protocol/core/errors.ts'
import type { ChatService, operations } from '../../../protocol/features/bridges/index.ts'
import type { Parsed } from '../../../protocol/operations.ts'
import type { ChannelRow } from '../../../store/schema.ts'
import { noteAct } from '../../core/audit.ts'
import { ensureDm, getChannel } from '../../core/channels/channels.ts'
import { delegate } from '../../core/credentials.ts'
import { scrubbed } from '../../core/erasure.ts'
import type { Feature } from '../../core/feature.ts'
import { getActiveMember, isPerson, outsider } from '../../core/members.ts'
import type { Call, Caller, Tx } from '../../core/scope.ts'
import { reads, writes } from '../../core/scope.ts'
import {
  announceBridge,
  findBridge,
  getBridge,
  type LinkRow,
  selectAccounts,
  unlinkAccount,
  viewBridge,
} from './records.ts'

/** How long the gateway has to ask the service. */
const ANSWER_SECONDS = 30
const CODE_MS = 600_000

export const bridges: Feature<typeof operations> = {
  operations: {
    'bridges.add': add,
    'bridges.link': link,

    'bridges.list': reads(async (scope, caller) => {
      const rows = await scope.db.selectFrom('bridges').selectAll().orderBy('service').execute()
      return Promise.all(rows.map((row) => viewBridge(scope, caller, row)))
    }),

    'bridges.remove': writes(async (tx, caller, { service }) => {
      await remove(tx, service)
      noteAct(tx, caller, `removed the bridge to ${service}`)
    }),

    'bridges.code': writes(async (tx, caller, { service }) => {
      if (!isPerson(caller) || caller.viaSession)
        throw new BullpenError('forbidden', 'Only a person can link an account.')
      const { bot } = await getBridge(tx, service)
      const [code, expires_at] = [`bpb_${randomBytes(12).toString('hex')}`, tx.now + CODE_MS]
      await tx.db.deleteFrom('bridge_codes').where('member_id', '=', caller.id).where('service', '=', service).execute()
      await tx.db
        .insertInto('bridge_codes')
        .values({ hash: sha256(code), service, member_id: caller.id, expires_at })
        .execute()
      return { code, bot, expiresAt: isoTime(expires_at) }
    }),

    'bridges.unlink': writes(async (tx, caller, { service, conversation }) => {
      const bridge = await getBridge(tx, service)
      if (conversation === undefined) await unlinkAccount(tx, service, caller.id)
      else {
        const { id, name } = await channelToLink(tx, caller, conversation)
        const all = tx.db.deleteFrom('bridge_links').where('service', '=', service).where('channel_id', '=', id)
        const gone = await (name ? all : all.where('member_id', '=', caller.id)).returning('chat').executeTakeFirst()
        if (!gone) throw new BullpenError('not_found', `${conversation} is not linked to ${service}.`)
      }
      announceBridge(tx, service)
      return viewBridge(tx, caller, bridge)
    }),
  },

  async erase({ db }, { scrubJson }) {
    for (const row of await db.selectFrom('notices').selectAll().where('facts', '!=', '{}').execute()) {
      const changes = scrubbed(row, { facts: (json) => scrubJson(json, ['heading']) })
      if (changes) await db.updateTable('notices').set(changes).where('id', '=', row.id).execute()
    }
    const all = await db.selectFrom('bridges').select('service').execute()
    return all.map(
      ({ service }) => `If it was sent to ${service}, the bridge asks for it to be deleted there, which can fail.`,
    )
  },
}

async function add(call: Call, { service, ...secrets }: Parsed<'bridges.add'>) {
  if (service === 'slack' && !secrets.appToken)
    throw new BullpenError('invalid_input', 'Slack also needs an app-level token, which starts with xapp-.')
  if (secrets.apiUrl && !/^(https:|http:\/\/(127\.0\.0\.1|localhost)[:/])/.test(secrets.apiUrl))
    throw new BullpenError('invalid_input', 'A token is sent only over https, or to this machine.')
  // With the time, the same tokens are tried again too.
  const fresh = { secrets: JSON.stringify({ ...secrets, givenAt: call.read().now }), bot: null, last_error: null }
  const before = await call.write(async (tx) => {
    const known = await findBridge(tx, service)
    if (known) await tx.db.updateTable('bridges').set(fresh).where('service', '=', service).execute()
    else {
      const guest_hash = await delegate(tx, (await outsider(tx, `${service}-guest`)).id)
      await tx.db
        .insertInto('bridges')
        .values({ service, ...fresh, guest_hash, seq: tx.nextSeq() })
        .execute()
    }
    announceBridge(tx, service)
    return known
  })
  const answered = await call.until(ANSWER_SECONDS, async (scope) => {
    const row = await getBridge(scope, service)
    return row.bot || row.last_error ? row : undefined
  })
  return call
    .write(async (tx) => {
      if (answered?.bot) noteAct(tx, call.caller, `connected ${service}`)
      else if (before)
        await tx.db
          .updateTable('bridges')
          .set({ ...before, seq: undefined })
          .where('service', '=', service)
          .execute()
      else await remove(tx, service)
      return answered?.bot ? viewBridge(tx, call.caller, answered) : undefined
    })
    .then(
      (bridge) =>
        bridge ??
        Promise.reject(new BullpenError('invalid_input', answered?.last_error ?? `${service} did not answer.`)),
    )
}

async function remove(tx: Tx, service: ChatService): Promise<void> {
  const { guest_hash } = await getBridge(tx, service)
  const accounts = await tx.db
    .selectFrom('bridge_accounts')
    .select('member_id')
    .where('service', '=', service)
    .execute()
  for (const { member_id } of accounts) await unlinkAccount(tx, service, member_id)
  for (const table of ['bridge_codes', 'bridge_links', 'bridge_messages', 'bridge_outbox', 'bridges'] as const)
    await tx.db.deleteFrom(table).where('service', '=', service).execute()
  await tx.db.deleteFrom('credentials').where('hash', '=', guest_hash).execute()
  announceBridge(tx, service)
}

async function channelToLink(tx: Tx, caller: Caller, address: string): Promise<ChannelRow> {
  if (address.startsWith('@')) return ensureDm(tx, caller, await getActiveMember(tx, address))
  if (caller.role !== 'owner') throw new BullpenError('forbidden', 'Only an owner can mirror a channel.')
  return getChannel(tx, address)
}

async function link(call: Call, { service, conversation, chat }: Parsed<'bridges.link'>) {
  const { caller } = call
  const { channel_id, title } = await call.write(async (tx) => {
    await getBridge(tx, service)
    const channel = await channelToLink(tx, caller, conversation)
    const account = await selectAccounts(tx, service).where('members.id', '=', caller.id).executeTakeFirst()
    const there = channel.name ? chat : account?.chat
    if (!there) {
      const hint = channel.name
        ? 'Give its id or its name.'
        : `Link your account first: \`bullpen bridge link ${service}\`.`
      throw new BullpenError('invalid_input', `There is no chat on ${service} for ${conversation}.`, hint)
    }
    const own = channel.name
      ? { member_id: null, title: null }
      : { member_id: caller.id, title: 'your chat with the bot' }
    const row: LinkRow = {
      service,
      channel_id: channel.id,
      chat: there,
      error: null,
      cursor: channel.name ? null : String(tx.now / 1000),
      since: tx.nextSeq(),
      ...own,
    }
    const others = await tx.db
      .selectFrom('bridge_links')
      .selectAll()
      .where('service', '=', service)
      .where('channel_id', '=', channel.id)
      .execute()
    if (others.some(({ member_id }) => member_id === row.member_id))
      throw new BullpenError(
        'conflict',
        `${conversation} is linked to ${service} already.`,
        `First: \`bullpen bridge unlink ${service} '${conversation}'\`.`,
      )
    await tx.db.insertInto('bridge_links').values(row).execute()
    announceBridge(tx, service)
    return row
  })
  const answered =
    title !== null
      ? { title, error: null }
      : await call.until(ANSWER_SECONDS, async ({ db }) => {
          const row = await db
            .selectFrom('bridge_links')
            .selectAll()
            .where('service', '=', service)
            .where('channel_id', '=', channel_id)
            .executeTakeFirst()
          return row?.title || row?.error ? row : undefined
        })
  await call.write(async (tx) => {
    if (answered?.title) noteAct(tx, caller, `mirrored ${title ? 'a DM' : conversation} to ${service}`)
    else
      await tx.db
        .deleteFrom('bridge_links')
        .where('service', '=', service)
        .where('channel_id', '=', channel_id)
        .execute()
  })
  if (!answered?.title) throw new BullpenError('invalid_input', answered?.error ?? `${service} did not answer.`)
  return viewBridge(call.read(), caller, await getBridge(call.read(), service))
}
