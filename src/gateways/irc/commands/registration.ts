import { MemberName } from '../../../protocol/core/fields.ts'
import { OFFERED } from '../capabilities.ts'
import type { Connection } from '../connection.ts'
import { Refusal } from '../numerics.ts'
import type { Commands } from './command.ts'
import { registerIfReady } from './welcome.ts'

export const registrationCommands: Commands = {
  CAP: { early: true, needs: 1, run: (connection, { params }) => negotiate(connection, params) },

  PASS: {
    early: true,
    needs: 1,
    run(connection, { params }) {
      assertUnregistered(connection)
      connection.intro.pass = params.join(' ')
    },
  },

  USER: {
    early: true,
    run(connection, { params: [user = '', , , realName] }) {
      assertUnregistered(connection)
      if (!user || !realName) throw new Refusal('NEEDMOREPARAMS', 'USER', 'Not enough parameters')
      Object.assign(connection.intro, { user: user.replace(/[^\w.-]/g, '').slice(0, 10) || 'user', realName })
      return registerIfReady(connection)
    },
  },

  NICK: {
    early: true,
    async run(connection, { params: [nick] }) {
      if (!nick) throw new Refusal('NONICKNAMEGIVEN', 'No nickname given')
      if (!MemberName.safeParse(nick).success) throw new Refusal('ERRONEUSNICKNAME', nick, 'Erroneous nickname')
      if (!connection.member) {
        connection.intro.nick = nick
        return registerIfReady(connection)
      }
      if (nick === connection.nick) return
      const conflict = () => new Refusal('NICKNAMEINUSE', nick, 'Nickname is already in use')
      await connection.change('members.rename', { name: connection.me.id, to: nick }, { conflict })
    },
  },

  PING: {
    early: true,
    async run(connection, { params: [token] }) {
      if (!token) throw new Refusal('NOORIGIN', 'No origin specified')
      // Clients use a PING to learn that they have seen all that happened before it.
      if (connection.member) await catchUp(connection)
      connection.say('PONG', connection.server.name, token)
    },
  },

  PONG: { early: true, run: (connection, { params }) => connection.receipts.onPong(params) },

  QUIT: {
    early: true,
    run(connection, { params: [reason] }) {
      connection.input.length = 0
      connection.end(`Quit: ${reason ?? ''}`.trim(), connection.link.reads > connection.receipts.readsAtWelcome)
    },
  },
}

/** What another client sent just before may still be waiting for its commit. */
async function catchUp(connection: Connection): Promise<void> {
  const { connections, api } = connection.server
  if ([...connections].some((other) => other !== connection && !other.isIdle)) await api.settled()
  await connection.showOwnDoings()
}

function assertUnregistered({ member }: Connection): void {
  if (member) throw new Refusal('ALREADYREGISTERED', 'You may not reregister')
}

async function negotiate(connection: Connection, [subcommand = '', argument = '']: string[]): Promise<void> {
  const reply = (verb: string, list: string) => connection.say('CAP', connection.nick, verb, list)
  switch (subcommand.toUpperCase()) {
    case 'LS': {
      connection.intro.negotiating = true
      const showsValues = Number(argument) >= 302
      const offers = Object.entries(OFFERED).map(([name, value]) => (value && showsValues ? `${name}=${value}` : name))
      return reply('LS', offers.join(' '))
    }
    case 'LIST':
      return reply('LIST', [...connection.capabilities.enabled].join(' '))
    case 'REQ': {
      connection.intro.negotiating = true
      const granted = connection.capabilities.after(argument)
      connection.capabilities = granted ?? connection.capabilities
      return reply(granted ? 'ACK' : 'NAK', argument)
    }
    case 'END':
      connection.intro.negotiating = false
      return registerIfReady(connection)
    default:
      throw new Refusal('INVALIDCAPCMD', subcommand, 'Invalid CAP command')
  }
}
