import type { Command } from 'commander'

/** Every command, by job and in the order that help shows them, as an example of its use. */
export const EXAMPLES: Record<string, string[]> = {
  'Talk:': [
    `send '#app' '@claude fix the failing test' --wait`,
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
    'escalations',
    `resolve e42 resume 'read the log first'`,
  ],
  'Get work done:': [
    `run 'Make the parser accept tabs' --check 'npm test'`,
    'runs list',
    'init',
    'milestone start v1 --backlog BACKLOG.md',
    'watch pr 42',
    'unwatch pr 42',
    `task add 'Add an index' --channel app`,
  ],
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

const ALL = Object.entries(EXAMPLES).flatMap(([group, examples]) =>
  examples.map((example) => ({ group, name: example.split(' ')[0], example: `bullpen ${example}` })),
)

/** Groups the commands by job, and shows each with its example. */
export function arrangeHelp(program: Command): void {
  const entryOf = (command: Command) => ALL.find(({ name }) => name === command.name())
  const rank = (command: Command) => ALL.findIndex(({ name }) => name === command.name())
  // Commander shows them in the order of this list, and offers no other way to change that.
  const commands = program.commands as Command[]
  commands.sort((a, b) => rank(a) - rank(b))
  for (const command of program.commands) {
    const entry = entryOf(command)
    if (!entry) continue
    command.helpGroup(entry.group).summary(`${command.description()}\n$ ${entry.example}`)
    command.addHelpText('after', `\nExample:\n  ${entry.example}`)
  }
  program.configureHelp({ ...program.configureHelp(), subcommandTerm: (command) => command.name() })
}
