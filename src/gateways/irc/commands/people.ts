import { nameKey } from '../../../protocol/core/names.ts'
import type { Profile } from '../../../protocol/features/presence/index.ts'
import type { Connection } from '../connection.ts'
import { profileOf, spelling } from '../lookup.ts'
import { printable } from '../markup.ts'
import { Refusal } from '../numerics.ts'
import { showList } from '../replies.ts'
import { type Commands, fitted, reporting } from './command.ts'

export const peopleCommands: Commands = {
  AWAY: {
    async run(connection, { params: [text] }) {
      await connection.change('members.away', { text: fitted(text) ?? null })
      if (text) connection.numeric('NOWAWAY', 'You have been marked as being away')
      else connection.numeric('UNAWAY', 'You are no longer marked as being away')
    },
  },

  WHO: {
    async run(connection, { params: [mask = '*', options = ''] }) {
      const channel = mask.startsWith('#') ? await spelling(connection, mask) : undefined
      const matching = channel
        ? await connection.call('members.profiles', { channel }).catch(() => [])
        : await matchingMask(connection, mask === '0' || mask === '' ? '*' : nameKey(mask))
      // "o" asks for IRC operators, of which there are none.
      for (const profile of /^[^%]*o/.test(options) ? [] : matching)
        showWho(connection, profile, channel ?? '*', options)
      connection.numeric('ENDOFWHO', mask, 'End of WHO list')
    },
  },

  WHOIS: {
    async run(connection, { params }) {
      const nick = params.at(-1)
      if (!nick) throw new Refusal('NONICKNAMEGIVEN', 'No nickname given')
      await reporting(connection, 'WHOIS', async () => showWhois(connection, await profileOf(connection, nick)))
      connection.numeric('ENDOFWHOIS', nick, 'End of /WHOIS list')
    },
  },

  ISON: {
    needs: 1,
    run: async (connection, { params }) =>
      connection.numeric('ISON', (await named(connection, params)).map(({ name }) => name).join(' ')),
  },

  USERHOST: {
    needs: 1,
    async run(connection, { params }) {
      const { roster } = connection.server
      const replies = (await named(connection, params)).map(({ id, name, away }) =>
        roster.source(id, name).replace('!', away ? '=-' : '=+'),
      )
      connection.numeric('USERHOST', replies.join(' '))
    },
  },
}

async function named(connection: Connection, params: string[]): Promise<Profile[]> {
  const wanted = params.join(' ').split(' ').map(nameKey)
  return (await connection.call('members.profiles', {})).filter(({ name }) => wanted.includes(nameKey(name)))
}

/** A nick finds anyone. A pattern passes over the invisible, unless they share a channel with whoever asks. */
async function matchingMask(connection: Connection, mask: string): Promise<Profile[]> {
  const { roster, presence } = connection.server
  const all = await connection.call('members.profiles', {})
  const matching = all.filter(({ id, name }) =>
    matches(mask, nameKey(mask.includes('@') ? roster.source(id, name) : name)),
  )
  if (!/[*?]/.test(mask)) return matching
  const known = new Set([connection.me.id])
  for (const channel of (await profileOf(connection, connection.me.id)).channels) {
    for (const { id } of await connection.call('members.profiles', { channel })) known.add(id)
  }
  return matching.filter((profile) => known.has(profile.id) || !presence.isInvisible(profile))
}

/** Matches `*` and `?` a character at a time, so that no mask can take long. */
function matches(mask: string, name: string): boolean {
  let reachable = [0]
  for (const sign of mask) {
    const [first] = reachable
    if (first === undefined) return false
    reachable =
      sign === '*'
        ? Array.from({ length: name.length - first + 1 }, (_, offset) => first + offset)
        : reachable.flatMap((at) => (at < name.length && (sign === '?' || sign === name[at]) ? at + 1 : []))
  }
  return reachable.includes(name.length)
}

function describe({ server }: Connection, { id, name, kind, role }: Profile) {
  const [user = '', host = ''] = server.roster.source(id, name).split(/[!@]/).slice(1)
  return {
    user,
    host,
    realName: printable(server.roster.introOf(id).realName ?? kind),
    account: role === 'guest' ? undefined : name,
  }
}

function showWho(connection: Connection, profile: Profile, channel: string, options: string): void {
  const { user, host, realName, account } = describe(connection, profile)
  const { name: server, presence } = connection.server
  const flags = (profile.away ? 'G' : 'H') + (profile.operator ? '@' : '') + (presence.isBot(profile) ? 'B' : '')
  const [, wanted, token = '0'] = /%([a-z]*)(?:,(\d{1,3})$)?/.exec(options) ?? []
  if (wanted === undefined) {
    connection.numeric('WHOREPLY', channel, user, host, server, profile.name, flags, `0 ${realName}`)
    return
  }
  // By the letters that ask for them, in the order in which WHOX sends them.
  const where = { t: token, c: channel, u: user, i: '255.255.255.255', h: host, s: server }
  const who = { n: profile.name, f: flags, d: '0', l: '0', a: account ?? '0', o: 'n/a', r: realName }
  const fields = Object.entries({ ...where, ...who }).filter(([letter]) => wanted.includes(letter))
  connection.numeric('WHOSPCRPL', ...fields.map(([, value]) => value))
}

function showWhois(connection: Connection, profile: Profile): void {
  const { name, channels, kind, status, away } = profile
  const { user, host, realName, account } = describe(connection, profile)
  connection.numeric('WHOISUSER', name, user, host, '*', realName)
  const listed = channels.map((channel) => (profile.runs.includes(channel) ? `@${channel}` : channel))
  showList(connection, 'WHOISCHANNELS', [name], listed)
  connection.numeric('WHOISSERVER', name, connection.server.name, 'Bullpen')
  if (account) connection.numeric('WHOISACCOUNT', name, account, 'is logged in as')
  if (connection.server.presence.isBot(profile))
    connection.numeric('WHOISBOT', name, kind === 'human' ? 'is a bot' : `is a bot (${kind})`)
  if (status) connection.numeric('WHOISSPECIAL', name, `is ${printable(status)}`)
  if (away) connection.numeric('AWAY', name, printable(away))
}
