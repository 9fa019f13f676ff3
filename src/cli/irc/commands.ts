import type { Command } from 'commander'
import { BullpenError } from '../../protocol/core/errors.ts'
import { readHubAddress } from '../../server/hub-address.ts'
import type { Shell } from '../shell/shell.ts'

export function addIrcCommand(program: Command, shell: Shell): void {
  program
    .command('irc')
    .description('print the lines that connect WeeChat or irssi to this hub')
    .action(async () => {
      const { me } = await shell.call('hub.info', {})
      const address = readHubAddress(shell.home)
      if (!address?.ircPort) {
        const hint = address
          ? 'Its default port was taken. Restart it with `bullpen up --irc-port N`.'
          : 'Run this where the hub runs.'
        throw new BullpenError('unavailable', 'No hub on this machine is serving IRC.', hint)
      }
      const { hostname, protocol } = new URL(address.url)
      const server = {
        host: hostname.replace(/[[\]]/g, ''),
        port: address.ircPort,
        tls: protocol === 'https:',
        nick: me.name,
      }
      shell.result({ ...server, ...linesFor(server) }, ({ weechat, irssi }) =>
        [
          `Set a password with \`bullpen member password ${me.name}\`, and put it in place of PASSWORD.`,
          `WeeChat:\n${weechat.join('\n')}`,
          `irssi:\n${irssi.join('\n')}`,
          `Any other client: ${server.host}, port ${server.port}, ${server.tls ? 'with' : 'no'} TLS, as ${me.name}, by SASL PLAIN or a server password.`,
        ].join('\n\n'),
      )
    })
}

function linesFor({ host, port, tls, nick }: { host: string; port: number; tls: boolean; nick: string }) {
  const option = (name: string, value: string) => `/set irc.server.bullpen.${name} ${value}`
  return {
    weechat: [
      `/server add bullpen ${host}/${port}`,
      // WeeChat 4 renamed the option and turned it on by default. Each version ignores the name that it lacks.
      `/mute ${option('tls', tls ? 'on' : 'off')}`,
      `/mute ${option('ssl', tls ? 'on' : 'off')}`,
      option('nicks', nick),
      option('sasl_username', nick),
      option('sasl_password', 'PASSWORD'),
      '/connect bullpen',
    ],
    irssi: [
      `/network add -nick ${nick} -sasl_mechanism PLAIN -sasl_username ${nick} -sasl_password PASSWORD bullpen`,
      `/server add -network bullpen ${tls ? '-tls' : '-notls'} ${host} ${port}`,
      '/connect bullpen',
    ],
  }
}
