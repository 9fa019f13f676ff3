import type { Message } from '../../protocol/core/records.ts'
import type { HubEvent } from '../../protocol/events.ts'
import { Broadcast, Bundle } from './broadcast.ts'
import type { Capabilities } from './capabilities.ts'
import type { Line } from './line.ts'
import { renderMessage, stampTags } from './render.ts'
import type { IrcServer } from './server.ts'

type Revision = Extract<HubEvent, { type: 'message.edited' | 'message.deleted' }>

/** IRC has no edit. A client that can redact drops the old lines, any other is told, and an edit is then said afresh. */
export function relayRevision({ roster }: IrcServer, event: Revision, audience: string): void {
  const { message, at } = event
  const source = roster.source(event.byId, event.by)
  const linesFor = (viewer: string) => (capabilities: Capabilities) => {
    const envelope = roster.envelope(message, viewer)
    const isDeleted = event.type === 'message.deleted'
    const line = (command: string, ...params: string[]): Line => {
      return { tags: stampTags({ time: at }, capabilities), source, command, params: [envelope.target, ...params] }
    }
    const canRedact = capabilities.has('draft/message-redaction')
    const redaction = canRedact ? [line('REDACT', message.id, isDeleted ? 'deleted' : 'edited')] : []
    if (isDeleted) return canRedact ? redaction : [line('NOTICE', `[deleted ${described(message)}]`)]
    // A reader that is behind finds the message deleted by now, and that event is yet to come.
    if (message.deletedAt) return []
    const afresh = renderMessage({ ...message, createdAt: at }, envelope, capabilities)
    // A client drops a second message with an id that it has had.
    return [
      ...redaction,
      ...afresh.map((one) =>
        one.tags?.msgid ? { ...one, tags: { ...one.tags, msgid: `${message.id}-${event.seq}` } } : one,
      ),
    ]
  }
  const forChannel = new Bundle([new Broadcast(linesFor(''), { actorId: event.byId })])
  if (message.channel) for (const connection of roster.in(message.channel)) connection.relay(forChannel)
  else
    for (const connection of roster.among(audience))
      connection.relay(new Bundle([new Broadcast(linesFor(connection.nick), { actorId: event.byId })]))
}

function described({ id, author, createdAt }: Message): string {
  return `${id}, which ${author} sent at ${createdAt.slice(0, 16).replace('T', ' ')} UTC`
}
