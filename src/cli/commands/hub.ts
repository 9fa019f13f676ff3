import { realpathSync } from 'node:fs'
import type { Command } from 'commander'
import { projectRoot } from '../../config/home.ts'
import { BullpenError } from '../../protocol/core/errors.ts'
import type { ServeFlags } from '../../server/hub-address.ts'
import { wholeNumber } from '../input.ts'
import type { RunnerFlags } from '../serve-runner.ts'
import type { Shell } from '../shell.ts'

const LOG_FILE = 'log to rotated files named after this one, in place of stderr'

export function addHubCommands(program: Command, shell: Shell): void {
  withServeOptions(program.command('up').description('start the hub and its runner in the background')).action(
    async (flags: ServeFlags) => {
      const hub = await (await import('../background.ts')).up(shell, flags)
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
      const stopped = await (await import('../background.ts')).down(shell)
      shell.result({ stopped }, () => (stopped ? 'The hub has stopped.' : 'No hub was running.'))
    })

  program
    .command('restart')
    .description('let running turns end, then start the hub again; do this after an upgrade')
    .option('--wait-seconds <n>', 'how long to wait for turns; the rest are delivered again', wholeNumber, 300)
    .action(async ({ waitSeconds }: { waitSeconds: number }) => {
      const hub = await (await import('../upgrade/restart.ts')).restart(shell, waitSeconds)
      if (hub.interrupted.length > 0)
        shell.warn([`Interrupted ${hub.interrupted.join(', ')}, who will be woken again.`])
      shell.result(hub, ({ url, pid }) => `The hub is running again at ${url} (pid ${pid}).`)
    })

  program
    .command('status')
    .description('show the hub, its agents and what needs you')
    .action(async () => {
      const { statusOf, showStatus } = await import('../status.ts')
      shell.result(await statusOf(shell), showStatus)
    })

  withServeOptions(program.command('serve').description('run the hub in the foreground')).action(
    async (flags: ServeFlags) => (await import('../serve.ts')).serve(shell, flags),
  )

  program
    .command('runner')
    .description('host agents in a process of their own: on another machine, or beside `serve --no-runner`')
    .option('--name <name>', "what `spawn --on` calls it (default: its credential's name)")
    .option('--log-file <file>', LOG_FILE)
    .action(async (flags: RunnerFlags) => (await import('../serve-runner.ts')).serveRunner(shell, flags))

  program
    .command('trust')
    .description("let a project's settings, for Bullpen and for harnesses, run commands and loosen permissions")
    .argument('[directory]', 'by default this one')
    .option('--revoke', 'take the trust back')
    .action((directory: string | undefined, { revoke }: { revoke?: boolean }) =>
      trust(shell, directory ?? '.', !revoke),
    )

  program
    .command('demo')
    .description('watch real Claude Code and Codex ship a small backlog, with a scripted model and no account')
    .action(async () => (await import('../demo.ts')).demo(shell))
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
    .option('--log-file <file>', LOG_FILE)
    .option('--no-runner', 'start no agents in this process')
}

async function trust(shell: Shell, directory: string, trusted: boolean): Promise<void> {
  shell.assertPerson('trust a project')
  let root: string
  try {
    root = projectRoot(realpathSync(shell.path(directory)))
  } catch {
    throw new BullpenError('not_found', `There is no directory ${shell.path(directory)}.`)
  }
  const { setTrust } = await import('../../config/trust.ts')
  setTrust(shell.home, root, trusted)
  shell.result(
    { root, trusted },
    () => `${root} is ${trusted ? '' : 'no longer '}trusted. Agents see this when they next start.`,
  )
}
