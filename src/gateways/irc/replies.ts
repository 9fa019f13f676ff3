import { nameKey } from '../../protocol/core/names.ts'
import type { Channel } from '../../protocol/core/records.ts'
import type { Connection } from './connection.ts'
import { LINE_BYTES } from './line.ts'
import { existingChannel } from './lookup.ts'
import { printable } from './markup.ts'
import type { Numeric } from './numerics.ts'

/** What follows a JOIN. A member's other clients are shown it too, but the one that asked only once. */
export async function showChannel(connection: Connection, name: string, when?: 'unless-shown'): Promise<void> {
  if (when && connection.justJoined.delete(name)) return
  showTopic(connection, await existingChannel(connection, name), false)
  if (connection.capabilities.has('draft/read-marker')) await showMarker(connection, name)
  await showNames(connection, name)
}

export function showTopic(connection: Connection, { name, topic, topicSet }: Channel, asked: boolean): void {
  if (topic) connection.numeric('TOPIC', name, printable(topic))
  else if (asked) connection.numeric('NOTOPIC', name, 'No topic is set')
  if (topic && topicSet)
    connection.numeric('TOPICWHOTIME', name, topicSet.by, `${Math.floor(Date.parse(topicSet.at) / 1000)}`)
}

export async function showNames(connection: Connection, channel: string): Promise<void> {
  const members = await connection.call('members.profiles', { channel }).catch(() => [])
  const { capabilities, server } = connection
  const names = members.map(({ id, name, operator }) => {
    return (operator ? '@' : '') + (capabilities.has('userhost-in-names') ? server.roster.source(id, name) : name)
  })
  showList(connection, 'NAMREPLY', ['=', channel], names)
  connection.numeric('ENDOFNAMES', channel, 'End of /NAMES list')
}

export async function showMarker(connection: Connection, address: string, when?: 'unless-shown'): Promise<void> {
  const { at } = await connection.call('conversations.mark', { in: address })
  if (!when || connection.markers.get(nameKey(address)) !== at) sayMarker(connection, address, at)
}

export function sayMarker(connection: Connection, address: string, at: string | null): void {
  connection.markers.set(nameKey(address), at)
  connection.say('MARKREAD', address.replace(/^@/, ''), at === null ? '*' : `timestamp=${at}`)
}

/** Sends words in as few lines as will hold them, cutting none. */
export function showList(connection: Connection, numeric: Numeric, params: string[], words: string[]): void {
  const { server, nick } = connection
  const bytesLeft = LINE_BYTES - Buffer.byteLength(`:${server.name} 000 ${nick} ${params.join(' ')} :\r\n`)
  let line = ''
  for (const word of words) {
    if (line && Buffer.byteLength(`${line} ${word}`) > bytesLeft) {
      connection.numeric(numeric, ...params, line)
      line = ''
    }
    line = line ? `${line} ${word}` : word
  }
  if (line) connection.numeric(numeric, ...params, line)
}
