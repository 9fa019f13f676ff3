import { seqOf } from '../../protocol/core/address.ts'
import type { Message } from '../../protocol/core/records.ts'
import type { Connection } from './connection.ts'
import type { Line } from './line.ts'
import { renderMessage } from './render.ts'
import { inBatch } from './response.ts'

const MESSAGES_PER_WRITE = 50

export function historyLines(connection: Connection, target: string, messages: Message[]): Line[] {
  const { capabilities, server, nick } = connection
  const lines = messages.flatMap((message) =>
    renderMessage(message, server.roster.envelope(message, nick), capabilities),
  )
  return capabilities.has('batch') ? inBatch(server.name, ['chathistory', target], lines) : lines
}

/** Shows a message that is for this member in a channel that it is not in. */
export async function showFromElsewhere(connection: Connection, message: Message): Promise<void> {
  const { source } = connection.server.roster.envelope(message, connection.nick)
  const envelope = { source, target: connection.nick, note: `[in ${message.channel}] `, asNotice: true }
  connection.send(renderMessage(message, envelope, connection.capabilities))
  connection.receipts.shownAlone(message.id)
}

/** Gives a member what it missed, up to the point from which it is relayed live. */
export async function replay(connection: Connection, liveAfterSeq: number): Promise<void> {
  const { capabilities, server, receipts } = connection
  const before = `m${liveAfterSeq + 1}`
  const inbox = (await connection.call('inbox.list', { limit: 1000 })).map(({ message }) => message)
  const conversations = await connection.call('conversations.list', {})

  // A client with chathistory fetches for itself, and would show everything twice.
  for (const { in: address, readThrough, last } of capabilities.has('draft/chathistory') ? [] : conversations) {
    if (!last || seqOf(last.id) <= seqOf(readThrough) || seqOf(readThrough) >= liveAfterSeq) continue
    const limit = server.settings.ircReplayLimit
    const missed = await connection.call('conversations.history', {
      in: address,
      after: readThrough,
      before,
      newest: true,
      limit,
    })
    const [first] = missed
    if (!first) continue
    const target = first.channel ?? first.dm?.find((name) => name !== connection.nick) ?? '*'
    const isOlder = (message: Message) =>
      seqOf(message.id) < seqOf(first.id) && message.channel === first.channel && `${message.dm}` === `${first.dm}`
    if (missed.length === limit) {
      connection.say(
        'NOTICE',
        connection.nick,
        `Of what you missed in ${target}, only the latest ${limit} messages and those for you follow.`,
      )
    }
    const messages = [...inbox.filter(isOlder), ...missed]
    await connection.sendPaced(messages, MESSAGES_PER_WRITE, (some) => historyLines(connection, target, some))
    receipts.shownInReplay(address, missed.at(-1)?.id ?? first.id)
  }

  const joined = new Set(conversations.map((conversation) => conversation.in))
  const elsewhere = inbox.filter(({ channel, id }) => channel && !joined.has(channel) && seqOf(id) <= liveAfterSeq)
  for (const message of elsewhere) await showFromElsewhere(connection, message)
}
