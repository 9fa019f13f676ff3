import type { Command } from 'commander'
import type { ServeFlags } from '../../server/hub-address.ts'
import { logFileOption, wholeNumber } from '../shell/input.ts'
import type { Shell } from '../shell/shell.ts'

export function addHubCommands(program: Command, shell: Shell): void {
  withServeOptions(program.command('up').description('start the hub and its runner in the background')).action(
    async (flags: ServeFlags) => {
      const hub = await (await import('./background.ts')).up(shell, flags)
      shell.result(hub, ({ url, ircPort, pid, started }) => {
        const irc =
          ircPort === null
            ? 'The IRC port is taken, so there is no IRC; --irc-port gives another.'
            : `IRC is on port ${ircPort}.`
        return `The hub ${started ? 'is' : 'was already'} running at ${url} (pid ${pid}). ${irc}`
      })
    },
  )

  program
    .command('down')
    .description('stop the hub; its agents resume at the next start')
    .action(async () => {
      const stopped = await (await import('./background.ts')).down(shell)
      shell.result({ stopped }, () => (stopped ? 'The hub has stopped.' : 'No hub was running.'))
    })

  program
    .command('restart')
    .description('let running turns end, then start the hub again; do this after an upgrade')
    .option('--wait-seconds <n>', 'how long to wait for turns; the rest are delivered again', wholeNumber, 300)
    .action(async ({ waitSeconds }: { waitSeconds: number }) => {
      const hub = await (await import('./restart.ts')).restart(shell, waitSeconds)
      if (hub.interrupted.length > 0)
        shell.warn([`Interrupted ${hub.interrupted.join(', ')}, who will be woken again.`])
      shell.result(hub, ({ url, pid }) => `The hub is running again at ${url} (pid ${pid}).`)
    })

  program
    .command('status')
    .description('show the hub, its agents and what needs you')
    .action(async () => {
      const { statusOf, showStatus } = await import('./status.ts')
      shell.result(await statusOf(shell), showStatus)
    })

  withServeOptions(program.command('serve').description('run the hub in the foreground')).action(
    async (flags: ServeFlags) => (await import('./serve.ts')).serve(shell, flags),
  )
}

function withServeOptions(command: Command): Command {
  return command
    .option('--port <n>', 'the HTTP port; 0 picks a free one (default: 7667)', wholeNumber)
    .option('--irc-port <n>', 'the IRC port; 0 picks a free one (default: 6667)', wholeNumber)
    .option('--irc-name <name>', "the IRC server's name (default: bullpen.local)")
    .option('--irc-guests', 'admit IRC clients with no credential, on loopback only')
    .option('--host <address>', 'the address to listen on (default: 127.0.0.1); any other needs TLS')
    .option('--tls-cert <file>', 'a PEM certificate')
    .option('--tls-key <file>', 'its PEM key')
    .option('--behind-proxy', 'a proxy provides TLS')
    .addOption(logFileOption())
    .option('--no-runner', 'start no agents in this process')
}
