import { type Command, Option } from 'commander'
import type { Agent } from '../../protocol/core/agent.ts'
import { HARNESS_NAMES, WAKE_POLICIES } from '../../protocol/core/choices.ts'
import { STRICT_TO_LOOSE } from '../../protocol/core/permissions.ts'
import {
  assertNamesOrAll,
  channelName,
  choiceOption,
  commaSeparated,
  fraction,
  repeated,
  wholeNumber,
} from '../shell/input.ts'
import type { Shell } from '../shell/shell.ts'
import type { SpawnFlags } from './spawn.ts'

export function addSpawnCommands(program: Command, shell: Shell): void {
  program
    .command('spawn')
    .description('start an agent, or resume a stopped one')
    .usage('<name> [options] [-- harness arguments]')
    .argument('<name>')
    .argument('[args...]', 'after --, passed to the harness as they are')
    .addOption(choiceOption('--harness <harness>', 'the agent program (default: the first one found)', HARNESS_NAMES))
    .option('--acp-command <command>', 'with --harness acp: a preset or the command that starts the agent')
    .option('--on <runner>', 'the runner to place it on')
    .option('--cwd <directory>', "where it works (default: this repository's root)")
    .option('--worktree', 'give it a checkout of its own, on the branch bullpen/NAME')
    .option('--no-worktree', 'take it back to the checkout that its worktree was made from')
    .option('--role <role>', 'its instructions and defaults; see `bullpen roles`')
    .addOption(new Option('--agent <role>', 'another spelling of --role').conflicts('role'))
    .option('--system-prompt <text>', "added to its instructions, after its role's")
    .option('--tag <tags>', 'comma-separated; teammates see them', commaSeparated)
    .option('-c, --channels <channels>', "comma-separated (default: the project's channel)", commaSeparated)
    .addOption(choiceOption('--wake <policy>', 'what wakes it there (default: mentions)', WAKE_POLICIES))
    .option('-m, --model <model>', "the model (default: the harness's own)")
    .option('--effort <level>', 'the reasoning effort')
    .addOption(choiceOption('--permissions <level>', 'what it may do without asking (default: edits)', STRICT_TO_LOOSE))
    .option('--permission-mode <mode>', "the harness's own mode, in place of the one that --permissions gives")
    .addOption(new Option('--prompt <text>', 'its first task, sent as a DM; - reads stdin').conflicts('promptFile'))
    .option('-p, --prompt-file <file>', 'the same, from a file')
    .option('--mcp-config <file>', 'more MCP servers: a JSON file with "mcpServers", or that JSON itself')
    .addOption(choiceOption('--cache-ttl <ttl>', "the lifetime of Claude Code's prompt cache", ['5m', '1h']))
    .option('-e, --env <name[=value]>', 'a variable for the agent; with no value, yours; repeatable', repeated)
    .option('--perm-target <name>', 'the human or agent who gets its permission requests (default: the owner)')
    .option('--ask-target <name>', "who gets its harness's questions (default: the same)")
    .option('--ask-irc <channel>', 'post those questions in this channel, not in a DM', channelName)
    .option('--perm-irc', 'accepted and not needed: requests reach IRC like any other DM')
    .option('--may-spawn', 'let it spawn and stop agents of its own, with no more rights than it has')
    .option('--no-may-spawn', 'take that back')
    .addOption(
      choiceOption('--memory <whose>', 'its own, that of its project and role, or none (default: own)', [
        'own',
        'shared',
        'none',
      ]),
    )
    .option(
      '--handoff-at <fraction>',
      'hand off to a fresh session when its context is this full; 0 for never',
      fraction,
    )
    .addOption(choiceOption('--handoff-harness <harness>', 'where it goes on after that', HARNESS_NAMES))
    .option('--steer-compact', 'tell every compaction what to keep')
    .option('--no-steer-compact', 'take that back')
    .option('--quiet-hours <hours>', 'when its messages are held, such as 23:00-08:00; or off')
    .option('--park-minutes <n>', 'idle time before its process is ended; 0 for never (default: 30)', wholeNumber)
    .option('--tmux', 'run its terminal in tmux, rather than headless')
    .option('-s, --session <name>', 'with --tmux: the tmux session (default: bullpen-NAME)')
    .option('--adopt', 'take over a dormant member of that name, revoking its credential')
    .action(async (name: string, args: string[], flags: SpawnFlags) =>
      (await import('./spawn.ts')).spawn(shell, name, args, flags),
    )

  program
    .command('start')
    .description('start agents as agents.yaml describes them, or resume stopped ones')
    .argument('[names...]')
    .option('--all', 'every agent in agents.yaml')
    .action(async (names: string[], { all }: { all?: boolean }) => {
      assertNamesOrAll(names, all)
      await (await import('./start.ts')).start(shell, all ? undefined : names)
    })

  program
    .command('stop')
    .alias('shutdown')
    .description("end an agent's session; the member and its inbox remain")
    .argument('[name]')
    .option('--all', 'every agent but those that a person is using')
    .action(async (name: string | undefined, { all }: { all?: boolean }) => {
      assertNamesOrAll(name ? [name] : [], all)
      if (name)
        return shell.result(await shell.during(`Stopping ${name}`, shell.call('agents.stop', { name })), showStopped)
      const agents = await shell.during('Stopping the agents', stopAll(shell))
      shell.result(agents, () => agents.map(showStopped).join('\n') || 'There is no agent to stop.')
    })

  program
    .command('roles')
    .description('list the roles that `spawn --role` can use here')
    .option('--cwd <directory>', 'for the project in that directory')
    .action(async ({ cwd }: { cwd?: string }) => (await import('./roles.ts')).listRoles(shell, cwd ?? '.'))
}

function showStopped({ name }: Agent): string {
  return `${name} is stopped. \`bullpen spawn ${name}\` resumes it with its context.`
}

async function stopAll(shell: Shell): Promise<Agent[]> {
  const own = (await shell.call('hosts.terminals', {})).filter(({ kind }) => kind !== 'spawned')
  const isOurs = ({ id }: Agent) => !own.some(({ memberId }) => memberId === id)
  const running = (await shell.call('agents.list', {})).filter(isOurs).filter(({ status }) => status !== 'stopped')
  return Promise.all(running.map(({ id }) => shell.call('agents.stop', { name: id })))
}
