import { type BullpenError, explain } from '../../../protocol/core/errors.ts'
import { ChannelName } from '../../../protocol/core/fields.ts'
import { LIMITS } from '../../../protocol/core/limits.ts'
import { nameKey } from '../../../protocol/core/names.ts'
import type { Channel } from '../../../protocol/core/records.ts'
import type { Connection } from '../connection.ts'
import { existingChannel, profileOf, spelling } from '../lookup.ts'
import { printable } from '../markup.ts'
import { Refusal } from '../numerics.ts'
import { showChannel, showNames, showTopic } from '../replies.ts'
import { type Commands, fitted, reporting } from './command.ts'

export const channelCommands: Commands = {
  JOIN: {
    needs: 1,
    async run(connection, { params: [names = ''] }) {
      if (names !== '0') return forEach(connection, 'JOIN', names, (name) => join(connection, name))
      for (const { name, joined } of await connection.call('channels.list', {}))
        if (joined) await part(connection, name)
    },
  },

  PART: {
    needs: 1,
    run: (connection, { params: [names = '', why] }) =>
      forEach(connection, 'PART', names, (name) => part(connection, name, why)),
  },

  KICK: {
    needs: 2,
    async run(connection, { params: [names = '', nicks = '', why] }) {
      const [channels, members] = [names.split(','), nicks.split(',')]
      if (members.includes('') || (channels.length > 1 && channels.length !== members.length))
        throw new Refusal('NEEDMOREPARAMS', 'KICK', 'Give one channel, or one for each nick')
      if (channels.length === 1) await joinedChannel(connection, names)
      for (const [index, member] of members.entries())
        await reporting(connection, 'KICK', () => kick(connection, channels[index] ?? names, member, why))
    },
  },

  INVITE: {
    async run(connection, { params: [nick, name] }) {
      if (!nick) return connection.numeric('ENDOFINVITELIST', 'End of /INVITE list')
      if (!name) throw new Refusal('NEEDMOREPARAMS', 'INVITE', 'Not enough parameters')
      const { name: channel } = await joinedChannel(connection, name)
      const { name: member } = await profileOf(connection, nick)
      const conflict = () => new Refusal('USERONCHANNEL', member, channel, 'is already on channel')
      await connection.change('channels.invite', { channel, member }, { conflict })
      connection.numeric('INVITING', member, channel)
    },
  },

  TOPIC: {
    needs: 1,
    async run(connection, { params: [name = '', topic] }) {
      if (topic === undefined) return showTopic(connection, await existingChannel(connection, name), true)
      const { name: channel } = await joinedChannel(connection, name)
      const forbidden = notAllowed(channel)
      await connection.change('channels.topic', { channel, topic: fitted(topic) ?? '' }, { forbidden })
    },
  },

  NAMES: {
    async run(connection, { params: [names] }) {
      if (!names) return connection.numeric('ENDOFNAMES', '*', 'End of /NAMES list')
      for (const name of names.split(',')) await showNames(connection, await spelling(connection, name))
    },
  },

  LIST: {
    async run(connection, { params: [names] }) {
      const wanted = names?.split(',').map(nameKey)
      connection.numeric('LISTSTART', 'Channel', 'Users Name')
      for (const { name, size, topic } of await connection.call('channels.list', {})) {
        if (wanted?.includes(nameKey(name)) ?? size > 0) connection.numeric('LIST', name, `${size}`, printable(topic))
      }
      connection.numeric('LISTEND', 'End of /LIST')
    },
  },
}

async function forEach(
  connection: Connection,
  command: string,
  list: string,
  run: (item: string) => Promise<void>,
): Promise<void> {
  for (const item of list.split(',')) await reporting(connection, command, () => run(item))
}

function notAllowed(channel: string) {
  return (error: BullpenError) => new Refusal('CHANOPRIVSNEEDED', channel, explain(error))
}

async function joinedChannel(connection: Connection, name: string): Promise<Channel> {
  const channel = await existingChannel(connection, name)
  if (!channel.joined) throw new Refusal('NOTONCHANNEL', channel.name, "You're not on that channel")
  return channel
}

async function join(connection: Connection, name: string): Promise<void> {
  if (name.length > LIMITS.nameCharacters)
    throw new Refusal('NOSUCHCHANNEL', name, `A name is at most ${LIMITS.nameCharacters} characters`)
  if (!ChannelName.safeParse(name).success)
    throw new Refusal(name.startsWith('#') ? 'BADCHANMASK' : 'NOSUCHCHANNEL', name, 'That is no valid channel name')
  const { roster } = connection.server
  const wasIn = roster.in(name).has(connection)
  const channel = await connection.change('channels.join', { channel: name })
  // A client that was put back into a channel often joins it as well, and waits to hear that it has.
  if (wasIn) connection.sayJoined(channel.name)
  else connection.justJoined.add(channel.name)
  await showChannel(connection, channel.name)
}

async function part(connection: Connection, name: string, why?: string): Promise<void> {
  const { name: channel } = await joinedChannel(connection, name)
  await connection.change('channels.leave', { channel, reason: fitted(why) })
}

async function kick(connection: Connection, name: string, nick: string, why?: string): Promise<void> {
  const { name: channel } = await joinedChannel(connection, name)
  const { id: member } = await profileOf(connection, nick)
  const forbidden = notAllowed(channel)
  const conflict = () => new Refusal('USERNOTINCHANNEL', nick, channel, "They aren't on that channel")
  await connection.change('channels.kick', { channel, member, reason: fitted(why) }, { forbidden, conflict })
}
