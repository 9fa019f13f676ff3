import { addressOf } from '../protocol/core/address.ts'
import { Envelopes } from '../protocol/core/envelope.ts'
import type { HubEvent } from '../protocol/events.ts'
import type { Identity } from './team-tools.ts'

/** Claude Code shows `meta` as the attributes of a `<channel>` tag. */
export interface ChannelNotification {
  content: string
  meta: Record<'event' | 'sender' | 'channel' | 'isDirect' | 'ts' | 'seq' | 'mention', string>
}

/**
 * A member's deliveries, and the comings and goings in its channels, as channel notifications.
 * They have no receipt, so a delivery stays in the inbox until it is answered or acked.
 */
export async function followChannels(
  { client }: Identity,
  notify: (notification: ChannelNotification) => Promise<void>,
  signal: AbortSignal,
): Promise<void> {
  const { seq, me } = await client.persist('hub.info', {}, signal)
  const told = new Set<string>()
  const joined = async () => (await client.persist('channels.list', {}, signal)).filter((channel) => channel.joined)

  async function tellDeliveries(): Promise<void> {
    for (const { id, state, message, intent, cause } of await client.persist('inbox.list', { limit: 1000 }, signal)) {
      if (state !== 'pending' || told.has(id)) continue
      told.add(id)
      const meta = {
        event: 'message',
        sender: message.author,
        channel: message.channel ?? addressOf(message, me.name),
        isDirect: String(message.dm !== null),
        ts: message.createdAt,
        seq: message.id.slice(1),
        mention: String(cause === 'mention'),
      }
      await notify({ content: new Envelopes(me.name).wrap(message, { intent }), meta })
    }
  }

  async function tellPresence(event: HubEvent): Promise<void> {
    const change = presenceChange(event)
    if (!change || (change.channel && !(await joined()).some(({ name }) => name === change.channel))) return
    const { content, ...what } = change
    await notify({
      content,
      meta: { ...what, isDirect: 'false', ts: event.at, seq: String(event.seq), mention: 'false' },
    })
  }

  await tellDeliveries()
  for await (const event of client.events({ after: seq, signal, onExpired: tellDeliveries })) {
    if (!('memberId' in event) || event.memberId !== me.id) await tellPresence(event)
    else if (event.type === 'member.renamed') me.name = event.member
    else if (event.type === 'delivery.changed' && event.state === 'pending') await tellDeliveries()
    else if (event.type === 'delivery.changed' && event.state === 'acked') told.delete(event.deliveryId)
  }
}

function presenceChange(event: HubEvent) {
  switch (event.type) {
    case 'channel.joined':
      return { event: 'join', sender: event.member, channel: event.channel, content: `${event.member} joined` }
    case 'channel.left':
    case 'channel.kicked':
      return { event: 'leave', sender: event.member, channel: event.channel, content: `${event.member} left` }
    case 'member.renamed':
      return {
        event: 'rename',
        sender: event.member,
        channel: '',
        content: `${event.formerName} is now ${event.member}`,
      }
    default:
      return undefined
  }
}
