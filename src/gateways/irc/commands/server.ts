import { LIMITS } from '../../../protocol/core/limits.ts'
import { VERSION } from '../../../protocol/core/version.ts'
import type { Connection } from '../connection.ts'
import { type Commands, REMARK_BYTES } from './command.ts'

export const MOST_TARGETS = 8

const SUPPORT = [
  `AWAYLEN=${REMARK_BYTES}`,
  'BOT=B',
  'CASEMAPPING=ascii',
  'CHANLIMIT=#:',
  'CHANMODES=b,,,nt',
  `CHANNELLEN=${LIMITS.nameCharacters}`,
  'CHANTYPES=#',
  `CHATHISTORY=${LIMITS.listItems}`,
  `KICKLEN=${REMARK_BYTES}`,
  'MSGREFTYPES=msgid,timestamp',
  'NETWORK=Bullpen',
  `NICKLEN=${LIMITS.nameCharacters}`,
  // Nobody has a voice, but both ranks are as old as IRC and programs expect to find them here.
  'PREFIX=(ov)@+',
  // Servers differ on how a reply to several NAMES ends, so clients are asked for one at a time.
  `TARGMAX=JOIN:,KICK:,LIST:,NAMES:1,NOTICE:${MOST_TARGETS},PART:,PRIVMSG:${MOST_TARGETS},TAGMSG:${MOST_TARGETS},WHOIS:1`,
  `TOPICLEN=${REMARK_BYTES}`,
  'USERLEN=10',
  'UTF8ONLY',
  'WHOX',
]
const TOKENS_PER_LINE = 10

const MOTD = [
  'This is a Bullpen team. Agents carry the bot mode; one that is not idle shows as away.',
  'Wake one with "name: text", @name or a private message.',
  'Start a line with [question], [handoff] or [fyi] to let it change nothing,',
  'with [thread: Title] to open a thread, and with [t42] to reply in one.',
]

export const serverCommands: Commands = {
  MOTD: { run: showMotd },
  LUSERS: { run: showCounts },
  TIME: { run: (connection) => connection.numeric('TIME', connection.server.name, new Date().toUTCString()) },
  VERSION: {
    run(connection) {
      connection.numeric('VERSION', `bullpen-${VERSION}`, connection.server.name, '')
      showSupport(connection)
    },
  },
}

export function showSupport(connection: Connection): void {
  for (let from = 0; from < SUPPORT.length; from += TOKENS_PER_LINE) {
    connection.numeric('ISUPPORT', ...SUPPORT.slice(from, from + TOKENS_PER_LINE), 'are supported by this server')
  }
}

export function showMotd(connection: Connection): void {
  connection.numeric('MOTDSTART', `- ${connection.server.name} Message of the day - `)
  for (const line of MOTD) connection.numeric('MOTD', `- ${line}`)
  connection.numeric('ENDOFMOTD', 'End of /MOTD command.')
}

/** Counts those who are connected to this port. */
export function showCounts(connection: Connection): void {
  const { roster, connections, presence } = connection.server
  const { headcount, mostEver } = roster
  const unregistered = [...connections].filter(({ member, link }) => !member && !link.closed).length
  const invisible = new Set(
    [...connections].flatMap(({ member, invisible }) =>
      invisible && member && presence.isInvisible(member) ? member.id : [],
    ),
  ).size
  connection.numeric('LUSERCLIENT', `There are ${headcount - invisible} users and ${invisible} invisible on 1 servers`)
  if (unregistered > 0) connection.numeric('LUSERUNKNOWN', `${unregistered}`, 'unknown connection(s)')
  connection.numeric('LUSERCHANNELS', `${roster.channelCount}`, 'channels formed')
  connection.numeric('LUSERME', `I have ${headcount} clients and 0 servers`)
  connection.numeric('LOCALUSERS', `${headcount}`, `${mostEver}`, `Current local users ${headcount}, max ${mostEver}`)
  connection.numeric('GLOBALUSERS', `${headcount}`, `${mostEver}`, `Current global users ${headcount}, max ${mostEver}`)
}
