import type { Command, Help } from 'commander'
import { noSuchCommand } from './shell/shell.ts'

/** What a newcomer needs, by job. Every other command is under `bullpen help --all`. */
const FIRST_COMMANDS: Record<string, string[]> = {
  'Get started:': ['demo', 'doctor', 'up', 'down'],
  'Work with agents:': ['spawn', 'list', 'stop', 'claude', 'codex'],
  'Talk:': ['send', 'read', 'web'],
  'Answer what needs you:': ['status', 'approvals', 'approve', 'deny'],
  'Get work done:': ['run', 'milestone', 'changes', 'diff', 'land', 'usage'],
}

const MORE = `Every command takes --json, and \`bullpen --version\` prints the version.
\`bullpen help COMMAND\` explains one. \`bullpen help --all\` lists every command.`

/** Every command, by job and in the order that `help --all` shows them, as an example of its use. */
export const EXAMPLES: Record<string, string[]> = {
  'Talk:': [
    `send '#app' '@claude fix the failing test' --wait`,
    'message delete m42',
    `read '#app' --follow`,
    'inbox',
    'search token refresh',
    'deliveries m42',
    'retry m42',
    'web',
    'irc',
  ],
  'Work with agents:': [
    'spawn ann --harness codex --role reviewer',
    'list',
    'tail ann --follow',
    'start --all',
    'stop ann',
    'context ann',
    `compact ann --keep 'the failing test'`,
    'clear ann',
    'handoff ann --harness claude',
    'roles',
  ],
  'Answer what needs you:': [
    'status',
    'approvals',
    'approve k3f --always',
    `deny k3f 'use the staging database'`,
    'answer k3f 2',
    'grant add port 5432',
    'audit --since 7d',
    'bridge add slack',

    'escalations',

    `resolve e42 resume 'read the log first'`,
  ],
  'Get work done:': [
    `schedule add '0 3 * * *' --run 'Update the dependencies'`,
    `run 'Make the parser accept tabs' --check 'npm test'`,
    'runs list',
    'init',
    'milestone start v1 --backlog BACKLOG.md',
    'watch pr 42',
    'unwatch pr 42',
    `task add 'Add an index' --channel app`,
  ],
  'Bring work in:': ['recap', 'changes', 'diff ann', 'land ann bob', `revise ann 'keep the old flag working'`],
  'Supervise, and cap spend:': [
    'pause --all',
    'resume ann',
    'interrupt ann',
    'abort ann',
    `whisper ann 'the fixture is in test/data'`,
    'supervise ann rules',
    'usage --by agent',
    `budget set '$20' --agent ann`,
    'webhook test',
  ],
  'Keep what the team knows:': [
    'decide m42',
    `split t40 'Is Redis still worth it?'`,
    'why src/cache.ts',
    'decisions export docs/decisions',
    `notes show '#app'`,
    'experts auth',
    'subscribe auth --member ann',
    'unsubscribe auth',
    'pass m42',
    `memory remember 'Always use pnpm'`,
    'skills list',
  ],
  'Work in a terminal:': ['claude --as pat', 'codex --as sam', 'attach ann', 'setup claude', 'mcp'],
  'Organise the team:': [
    `channel join '#design' --member ann`,
    'thread list',
    'member add alice --human',
    'invite alice',
    'login https://hub.example.com:7667',
    'logout',
    'whoami',
    'runners list',
  ],
  'Run the hub:': [
    'up',
    'down',
    'restart',
    'serve --port 0',
    'runner --name laptop',
    'service install',
    'backup',
    'restore backup.jsonl.gz',
    'export team.jsonl',
    'import team.jsonl',
  ],
  'Set up this machine:': ['demo', 'doctor --fix', 'info', 'trust', 'completion zsh', 'uninstall --dry-run'],
}

const nameIn = (example: string) => example.split(' ')[0] ?? ''

/** Adds `help`, gives the program its short page, and ends each command's page with its example. */
export function addHelp(program: Command): void {
  for (const example of Object.values(EXAMPLES).flat())
    subcommand(program, nameIn(example)).addHelpText('after', `\nExample:\n  bullpen ${example}`)
  program
    .command('help')
    .description('explain a command, or list the commands')
    .argument('[command...]')
    .option('--all', 'list every command, with an example')
    .action((words: string[], { all = false }) => {
      if (all) program.configureHelp({ formatHelp: (_, help) => page(program, help, 'all') })
      words.reduce(subcommand, program).help()
    })
  program.configureHelp({ ...program.configureHelp(), formatHelp: (_, help) => page(program, help, 'short') })
}

function page(program: Command, help: Help, length: 'short' | 'all'): string {
  const groups = length === 'all' ? EXAMPLES : FIRST_COMMANDS
  const width = Math.max(...Object.values(groups).flatMap((entries) => entries.map((entry) => nameIn(entry).length)))
  const item = (entry: string) => {
    const command = subcommand(program, nameIn(entry))
    const example = length === 'all' ? `\n$ bullpen ${entry}` : ''
    return help.formatItem(command.name(), width, command.description() + example, help)
  }
  const sections = Object.entries(groups).map(([heading, entries]) => [heading, ...entries.map(item)].join('\n'))
  const description = help.boxWrap(program.description(), help.helpWidth ?? 80)
  return [`Usage: ${help.commandUsage(program)}`, description, ...sections, MORE].join('\n\n')
}

function subcommand(parent: Command, word: string): Command {
  const found = parent.commands.find((command) => [command.name(), ...command.aliases()].includes(word))
  if (!found) throw noSuchCommand(parent, word)
  return found
}
