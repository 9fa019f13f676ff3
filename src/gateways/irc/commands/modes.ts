import { nameKey } from '../../../protocol/core/names.ts'
import type { Connection } from '../connection.ts'
import { existingChannel, profileOf } from '../lookup.ts'
import { Refusal } from '../numerics.ts'
import { type Commands, reporting } from './command.ts'

/** Channel modes only show what the hub's rules already say, so none can be changed. */
export const modeCommands: Commands = {
  MODE: {
    needs: 1,
    run: (connection, { params: [target = '', modes = '', ...args] }) =>
      target.startsWith('#') ? channelMode(connection, target, modes, args) : userMode(connection, target, modes),
  },
}

interface Change {
  on: boolean
  mode: string
}

function changesIn(modes: string): Change[] {
  let on = true
  return [...modes].flatMap((mode) => {
    if (mode !== '+' && mode !== '-') return { on, mode }
    on = mode === '+'
    return []
  })
}

/** A guest has to join before it posts, and to run a channel to set its topic. A member needs neither. */
function flagsFor({ me }: Connection): string {
  return me.role === 'guest' ? 'nt' : ''
}

async function channelMode(connection: Connection, target: string, modes: string, args: string[]): Promise<void> {
  const { name, createdAt } = await existingChannel(connection, target)
  if (!modes) {
    connection.numeric('CHANNELMODEIS', name, `+${flagsFor(connection)}`)
    return connection.numeric('CREATIONTIME', name, `${Math.floor(Date.parse(createdAt) / 1000)}`)
  }
  let isRefused = false
  for (const change of changesIn(modes)) {
    await reporting(connection, 'MODE', async () => {
      const argument = 'bov'.includes(change.mode) ? args.shift() : undefined
      if (change.mode === 'b' && !argument) connection.numeric('ENDOFBANLIST', name, 'End of channel ban list')
      else if (!(await holdsAlready(connection, name, change, argument))) isRefused = true
    })
  }
  if (!isRefused) return
  const why = "Modes cannot be changed: a channel's operators are its creator and the owners"
  throw new Refusal('CHANOPRIVSNEEDED', name, why)
}

/** Clients and scripts set their usual modes on joining. Asking for what is so already is no error. */
async function holdsAlready(
  connection: Connection,
  channel: string,
  { on, mode }: Change,
  argument: string | undefined,
): Promise<boolean> {
  if ('nt'.includes(mode)) return on === flagsFor(connection).includes(mode)
  if (mode === 'b') return !on
  if (!'ov'.includes(mode)) throw new Refusal('UNKNOWNMODE', mode, 'is unknown mode char to me')
  if (!argument) throw new Refusal('NEEDMOREPARAMS', 'MODE', 'Not enough parameters')
  const { name, channels, runs } = await profileOf(connection, argument)
  if (!channels.includes(channel)) throw new Refusal('USERNOTINCHANNEL', name, channel, "They aren't on that channel")
  return on === (mode === 'o' && runs.includes(channel))
}

function userModesOf(connection: Connection): string {
  return (connection.server.presence.isBot(connection.me) ? 'B' : '') + (connection.invisible ? 'i' : '')
}

async function userMode(connection: Connection, target: string, modes: string): Promise<void> {
  if (nameKey(target) !== nameKey(connection.nick)) {
    await profileOf(connection, target)
    throw new Refusal('USERSDONTMATCH', "Can't change mode for other users")
  }
  const before = userModesOf(connection)
  if (!modes) return connection.numeric('UMODEIS', `+${before}`)

  const changes = changesIn(modes)
  for (const { on, mode } of changes) {
    if (mode === 'i') connection.invisible = on
    if (mode === 'B') connection.botMode = on
  }
  const after = userModesOf(connection)
  const only = (sign: string, some: string, others: string) =>
    [...some].flatMap((mode) => (others.includes(mode) ? [] : sign + mode)).join('')
  const changed = only('+', after, before) + only('-', before, after)
  if (changed) connection.send([{ source: connection.nick, command: 'MODE', params: [connection.nick, changed] }])
  if (changes.some(({ mode }) => !'Bi'.includes(mode))) throw new Refusal('UMODEUNKNOWNFLAG', 'Unknown MODE flag')
}
