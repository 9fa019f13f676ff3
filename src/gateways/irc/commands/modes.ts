import { nameKey } from '../../../protocol/names.ts'
import type { Connection } from '../connection.ts'
import { Refusal } from '../numerics.ts'
import type { Commands } from './command.ts'
import { existingChannel, profileOf } from './lookup.ts'

/** Modes only show what the hub's rules already say, so there is next to nothing to set. */
export const modeCommands: Commands = {
  MODE: {
    needs: 1,
    run: (connection, { params: [target = '', modes, argument] }) =>
      target.startsWith('#') ? channelMode(connection, target, modes, argument) : userMode(connection, target, modes),
  },
}

async function channelMode(connection: Connection, target: string, modes?: string, argument?: string): Promise<void> {
  const { name } = await existingChannel(connection, target)
  if (!modes) return connection.numeric('CHANNELMODEIS', name, '+n')
  if (/^\+?b$/.test(modes) && !argument) return connection.numeric('ENDOFBANLIST', name, 'End of channel ban list')
  const unknown = /[^bno+-]/.exec(modes)?.[0]
  if (unknown) throw new Refusal('UNKNOWNMODE', unknown, 'is unknown mode char to me')
  throw new Refusal(
    'CHANOPRIVSNEEDED',
    name,
    "Modes cannot be changed: a channel's operators are its creator and the owners",
  )
}

async function userMode(connection: Connection, target: string, modes: string | undefined): Promise<void> {
  if (nameKey(target) !== nameKey(connection.nick)) {
    await profileOf(connection, target)
    throw new Refusal('USERSDONTMATCH', "Can't change mode for other users")
  }
  const isBot = connection.me.kind !== 'human'
  if (!modes) return connection.numeric('UMODEIS', `+${isBot ? 'B' : ''}${connection.invisible ? 'i' : ''}`)

  // Most clients set +i as they connect. It is granted, and hides nobody from the team.
  const sign = /([+-])[^+-]*i[^i]*$/.exec(modes)?.[1]
  if (sign && connection.invisible !== (sign === '+')) {
    connection.invisible = sign === '+'
    connection.send({ source: connection.nick, command: 'MODE', params: [connection.nick, `${sign}i`] })
  }
  if ((isBot ? /[^Bi+-]/ : /[^i+-]/).test(modes)) throw new Refusal('UMODEUNKNOWNFLAG', 'Unknown MODE flag')
}
