import type { Caller } from '../../../hub/core/hub.ts'
import { explain, hasCode } from '../../../protocol/core/errors.ts'
import { VERSION } from '../../../protocol/core/version.ts'
import type { Connection } from '../connection.ts'
import { replay } from '../replay.ts'
import { showChannel } from '../replies.ts'
import { showCounts, showMotd, showSupport } from './server.ts'

/** Registers the client once it has said enough. */
export async function registerIfReady(connection: Connection): Promise<void> {
  const { intro, server } = connection
  if (connection.member || !intro.nick || !intro.user || intro.negotiating) return
  if (intro.sasl !== undefined) connection.numeric('SASLABORTED', 'SASL authentication aborted')
  intro.sasl = undefined
  const member = intro.signedIn ?? (await admit(connection, intro.nick))
  if (!member) return

  connection.member = member
  connection.receipts.replaying = true
  // Entering between two events gives one point up to which the member is replayed, and from which it is relayed.
  const { channels, seq } = await server.relay.between(async (relayedSeq) => {
    await server.api.assertStillIn(member)
    const listed = member.role === 'guest' ? [] : await connection.call('channels.list', {})
    const joined = listed.filter((channel) => channel.joined).map(({ name }) => name)
    server.roster.enter(connection, joined)
    return { channels: joined, seq: relayedSeq }
  })

  greet(connection)
  for (const channel of channels) {
    connection.sayJoined(channel)
    await showChannel(connection, channel)
  }
  if (member.role !== 'guest') await replay(connection, seq)
  connection.receipts.replaying = false
  connection.receipts.readsAtWelcome = connection.link.reads
}

async function admit(connection: Connection, nick: string): Promise<Caller | undefined> {
  const { intro, server } = connection
  const { pass } = intro
  intro.pass = undefined
  try {
    return await (pass === undefined ? server.admitGuest(nick) : server.api.signIn(nick, pass))
  } catch (error) {
    if (hasCode(error, 'conflict')) {
      intro.nick = undefined
      connection.numeric('NICKNAMEINUSE', nick, 'Nickname is already in use')
      return undefined
    }
    if (hasCode(error, 'unauthorized')) connection.numeric('PASSWDMISMATCH', explain(error))
    connection.link.close(explain(error))
    return undefined
  }
}

function greet(connection: Connection): void {
  const { name, startedAt, roster } = connection.server
  const { id, kind } = connection.me
  connection.numeric('WELCOME', `Welcome to Bullpen, ${roster.source(id, connection.nick)}`)
  connection.numeric('YOURHOST', `Your host is ${name}, running version bullpen-${VERSION}`)
  connection.numeric('CREATED', `This server was started ${startedAt.toUTCString()}`)
  connection.numeric('MYINFO', name, `bullpen-${VERSION}`, 'Bi', 'bnotv', 'bov')
  showSupport(connection)
  showCounts(connection)
  showMotd(connection)
  if (kind !== 'human') connection.say('MODE', connection.nick, '+B')
}
