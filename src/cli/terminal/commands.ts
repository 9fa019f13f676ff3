import { Argument, type Command, Option } from 'commander'
import { channelName, choiceOption, commaSeparated } from '../shell/input.ts'
import type { Shell } from '../shell/shell.ts'
import type { McpFlags } from './mcp.ts'
import type { OwnFlags } from './own.ts'

const TERMINALS = { claude: 'Claude Code', codex: 'Codex' } as const
const HARNESSES = Object.keys(TERMINALS) as (keyof typeof TERMINALS)[]
const OWN_FLAG = /^--(as|channels|adopt|accept-tasks|perm-target|ask-target|ask-irc|perm-irc|help)(=|$)/
const TAKES_A_VALUE = ['--as', '--channels', '--perm-target', '--ask-target', '--ask-irc']

/** In `bullpen claude ARGS`, whatever follows our own flags is the harness's, as if after `--`. */
export function withHarnessArgumentsApart(args: string[]): string[] {
  if (!HARNESSES.some((harness) => harness === args[0])) return args
  let at = 1
  while (OWN_FLAG.test(args[at] ?? '')) at += TAKES_A_VALUE.includes(args[at] ?? '') ? 2 : 1
  return at >= args.length || args[at] === '--' ? args : [...args.slice(0, at), '--', ...args.slice(at)]
}

export function addTerminalCommands(program: Command, shell: Shell): void {
  for (const harness of HARNESSES) {
    program
      .command(harness)
      .description(`open your own ${TERMINALS[harness]} session as a team member`)
      .argument('[args...]', `passed to ${harness} as they are; the options below go before them`)
      .option('--as <name>', `its name on the team (default: yours, with -${harness})`)
      .option('--channels <channels>', "comma-separated (default: the project's channel)", commaSeparated)
      .option('--adopt', 'take over a dormant member of that name, revoking its credential')
      .option('--accept-tasks', 'let agents give it tasks, not only handoffs')
      .option('--perm-target <name>', 'who can answer its permission requests, besides you at the terminal')
      .option('--ask-target <name>', "the same for the harness's questions")
      .option('--ask-irc <channel>', 'the channel for those questions', channelName)
      .option('--perm-irc', 'accepted and not needed')
      .action(async (args: string[], flags: OwnFlags) => {
        const { openOwnSession } = await import('./own.ts')
        process.exitCode = await openOwnSession(shell, harness, args, flags)
      })
  }

  program
    .command('attach')
    .description("open an agent's terminal; a headless agent's session is handed over until you exit. Or watch a run")
    .argument('<name>')
    .option('--now', 'do not wait for its turn to end')
    .action(async (name: string, { now = false }: { now?: boolean }) => {
      const runs = await import('../runs/attach.ts')
      if (await runs.meansRun(shell, name)) return runs.attachRun(shell, name)
      return (await import('./attach.ts')).attach(shell, name, now)
    })

  program
    .command('setup')
    .description('let every session of a harness join the team when you ask it to')
    .addArgument(new Argument('<harness>').choices(HARNESSES))
    .option('--remove', 'undo it')
    .action(async (harness: 'claude' | 'codex', { remove = false }: { remove?: boolean }) =>
      (await import('./setup.ts')).setup(shell, harness, remove),
    )

  program
    .command('mcp')
    .description("serve the team's tools to an MCP client on stdio")
    .addOption(choiceOption('--harness <harness>', 'the client is this harness, so wake it', HARNESSES))
    .option('--channel-notifications', "push messages as Claude Code's MCP channel notifications")
    .addOption(new Option('--link <socket>').hideHelp())
    .action(async (flags: McpFlags) => (await import('./mcp.ts')).serveMcp(shell, flags))

  program
    .command('terminal-host', { hidden: true })
    .description('what `spawn --tmux` runs in the pane; not for use by hand')
    .argument('<file>')
    .action(async (file: string) => (await import('./spawned.ts')).hostInPane(file))
}
