import type { BullpenError } from '../../protocol/core/errors.ts'
import type { Channel } from '../../protocol/core/records.ts'
import type { Profile } from '../../protocol/features/presence/index.ts'
import type { Connection } from './connection.ts'
import { Refusal } from './numerics.ts'

export function existingChannel(connection: Connection, channel: string): Promise<Channel> {
  const none = ({ hint }: BullpenError) =>
    new Refusal('NOSUCHCHANNEL', channel, hint?.startsWith('Did') ? `No such channel. ${hint}` : 'No such channel')
  return connection.call('channels.topic', { channel }, { not_found: none, invalid_input: none, limit_exceeded: none })
}

/** A channel's name in its own letter case, which is how clients know it from their JOIN. */
export async function spelling(connection: Connection, name: string): Promise<string> {
  return (await existingChannel(connection, name).catch(() => undefined))?.name ?? name
}

export async function profileOf(connection: Connection, nick: string): Promise<Profile> {
  const [profile] = await connection.call('members.profiles', { name: nick }).catch(() => [])
  if (!profile) throw new Refusal('NOSUCHNICK', nick, 'No such nick')
  return profile
}
