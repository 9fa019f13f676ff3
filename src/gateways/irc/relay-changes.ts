import { addressOf } from '../../protocol/core/address.ts'
import type { HubEvent } from '../../protocol/events.ts'
import { Broadcast, Bundle } from './broadcast.ts'
import type { Capabilities } from './capabilities.ts'
import type { Connection } from './connection.ts'
import type { Line } from './line.ts'
import { printable } from './markup.ts'
import { relayRevision } from './relay-edits.ts'
import { stampTags } from './render.ts'
import { showChannel, showMarker } from './replies.ts'
import { allBut } from './roster.ts'
import type { IrcServer } from './server.ts'

type Of<T extends HubEvent['type']> = Extract<HubEvent, { type: T }>

interface Actor {
  id: string
  name: string
  at: string
}

/** Shows an event that is no message: a join, a rename, a change of status. */
export async function relayChange(server: IrcServer, event: HubEvent, audience: string): Promise<void> {
  const { roster } = server
  const { at } = event
  const member = 'member' in event ? { id: event.memberId, name: event.member, at } : { id: '', name: '', at }
  const by = 'byId' in event ? { id: event.byId, name: event.by, at } : member
  const show = (to: Iterable<Connection>, command: string, ...params: string[]) =>
    tell(server, to, by, { command, params })

  switch (event.type) {
    case 'channel.joined':
      roster.joined(member.id, event.channel)
      show(roster.in(event.channel), 'JOIN', event.channel)
      for (const connection of roster.of(member.id))
        connection.later(() => showChannel(connection, event.channel, 'unless-shown'))
      await showRank(server, event)
      return server.presence.onJoin(member.id, event.channel)
    case 'channel.left':
      show(roster.in(event.channel), 'PART', event.channel, ...(event.reason ? [printable(event.reason)] : []))
      return roster.left(member.id, event.channel)
    case 'channel.kicked':
      show(roster.in(event.channel), 'KICK', event.channel, event.member, printable(event.reason ?? event.by))
      return roster.left(member.id, event.channel)
    case 'channel.topic':
      return show(roster.in(event.channel), 'TOPIC', event.channel, printable(event.topic))
    case 'channel.invited':
      return show(roster.of(member.id), 'INVITE', event.member, event.channel)
    case 'member.renamed':
      return onRename(server, event)
    case 'guest.left':
      for (const connection of roster.of(member.id)) connection.link.close(event.reason)
      return show(allBut(member.id, roster.inAny(event.channels)), 'QUIT', printable(event.reason))
    case 'credential.revoked':
      for (const connection of roster.of(member.id)) {
        await server.api.assertStillIn(connection.me).catch(() => connection.link.close('Your credential was revoked'))
      }
      return
    case 'message.edited':
    case 'message.deleted':
      return relayRevision(server, event, audience)
    case 'signal.sent':
      return onSignal(server, event, audience)
    case 'marker.moved':
    case 'cursor.moved':
      return onMarker(server, event)
    case 'member.away':
    case 'agent.changed':
    case 'lease.taken':
    case 'lease.dropped':
    case 'turn.started':
    case 'turn.ended':
    case 'approval.opened':
    case 'approval.closed':
      return server.presence.onChange(event.memberId)
    default:
      return
  }
}

export function tell(
  { roster, presence }: IrcServer,
  to: Iterable<Connection>,
  actor: Actor,
  line: Line,
  wants: (capabilities: Capabilities) => boolean = () => true,
): void {
  const source = roster.source(actor.id, actor.name)
  const [own] = roster.of(actor.id)
  const stamp = {
    time: actor.at,
    account: own?.me.role === 'guest' || line.command === 'QUIT' ? undefined : actor.name,
  }
  const bot = own && presence.isBot(own.me) ? '' : undefined
  const lines = (capabilities: Capabilities) => {
    const tags = { ...stampTags(stamp, capabilities), ...(capabilities.has('message-tags') && { bot, ...line.tags }) }
    return wants(capabilities) ? [{ ...line, source, tags }] : []
  }
  const bundle = new Bundle([
    new Broadcast(lines, { actorId: actor.id, echo: /^(TAGMSG|PRIVMSG|NOTICE)$/.test(line.command) }),
  ])
  for (const connection of to) connection.relay(bundle)
}

/** Whoever joins learns the ranks from NAMES. Those already there have only a MODE to tell them of a new operator. */
async function showRank(server: IrcServer, { channel, memberId, member, at }: Of<'channel.joined'>): Promise<void> {
  const others = allBut(memberId, server.roster.in(channel))
  const [asker] = others
  const [profile] = (await asker?.call('members.profiles', { name: memberId }).catch(() => [])) ?? []
  if (!profile?.runs.includes(channel)) return
  const line = { source: server.name, command: 'MODE', params: [channel, '+o', member] }
  const bundle = new Bundle([new Broadcast((can) => [{ ...line, tags: stampTags({ time: at }, can) }])])
  for (const connection of others) connection.relay(bundle)
}

function onRename(server: IrcServer, { memberId, member, formerName, channels, at }: Of<'member.renamed'>): void {
  const own = server.roster.of(memberId)
  if (member === formerName) return
  const everyone = new Set([...own, ...server.roster.inAny(channels)])
  tell(server, everyone, { id: memberId, name: formerName, at }, { command: 'NICK', params: [member] })
  for (const connection of own) connection.member = { ...connection.me, name: member }
}

function onSignal(server: IrcServer, event: Of<'signal.sent'>, audience: string): void {
  const { to, ctcp } = event
  const recipients = to.startsWith('#') ? server.roster.in(to) : new Set(server.roster.among(audience))
  const actor = { id: event.memberId, name: event.member, at: event.at }
  const tags = { msgid: `s${event.seq}`, ...event.tags }
  if (ctcp === null) {
    tell(server, recipients, actor, { tags, command: 'TAGMSG', params: [to] }, (can) => can.has('message-tags'))
  } else {
    const command = event.reply ? 'NOTICE' : 'PRIVMSG'
    tell(server, recipients, actor, { tags, command, params: [to, `\x01${printable(ctcp)}\x01`] })
  }
}

function onMarker({ roster }: IrcServer, event: Of<'marker.moved' | 'cursor.moved'>): void {
  for (const connection of roster.of(event.memberId)) {
    if (!connection.capabilities.has('draft/read-marker')) continue
    connection.later(async () => {
      if (event.type === 'marker.moved') return showMarker(connection, event.in, 'unless-shown')
      const message = await connection.call('messages.get', { id: event.messageId }).catch(() => undefined)
      const address = message && addressOf({ ...message, threadId: null }, connection.nick)
      if (address && !address.includes(',')) await showMarker(connection, address, 'unless-shown')
    })
  }
}
