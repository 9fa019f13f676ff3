import { type Command, Option } from 'commander'
import { projectRoot } from '../../config/home.ts'
import { readTextFile } from '../../config/text-file.ts'
import type { AgentSpec } from '../../protocol/agent.ts'
import { BullpenError, explain } from '../../protocol/errors.ts'
import type { HarnessName, Permissions, WakePolicy } from '../../protocol/fields.ts'
import { HARNESS_NAMES } from '../../protocol/harness-names.ts'
import { LIMITS, MESSAGE_TOO_LARGE } from '../../protocol/limits.ts'
import type { Input, Output } from '../../protocol/operations/index.ts'
import { channelName, commaSeparated, repeated, textOrStdin, wholeNumber } from '../input.ts'
import { type Shell, UsageError } from '../shell.ts'

const PERMISSIONS: Permissions[] = ['ask', 'edits', 'auto', 'full']
const WAKE_POLICIES: WakePolicy[] = ['mentions', 'all', 'digest']

interface SpawnFlags extends Pick<AgentSpec, 'model' | 'effort' | 'permissions' | 'permissionMode' | 'cacheTtl'> {
  harness?: HarnessName
  acpCommand?: string
  on?: string
  cwd?: string
  channels?: string[]
  prompt?: string
  promptFile?: string
  mcpConfig?: string
  env?: string[]
  adopt?: boolean
  tmux?: boolean
  session?: string
  role?: string
  agent?: string
  wake?: WakePolicy
  permTarget?: string
  askTarget?: string
  askIrc?: string
  permIrc?: boolean
}

export function addSpawnCommand(program: Command, shell: Shell): void {
  program
    .command('spawn')
    .description('start an agent, or resume a stopped one')
    .usage('<name> [options] [-- harness arguments]')
    .argument('<name>')
    .argument('[args...]', 'after --, passed to the harness as they are')
    .addOption(
      new Option('--harness <harness>', 'the agent program (default: the first one found)').choices(HARNESS_NAMES),
    )
    .option('--acp-command <command>', 'with --harness acp: a preset or the command that starts the agent')
    .option('--on <runner>', 'the runner to place it on')
    .option('--cwd <directory>', "where it works (default: this repository's root)")
    .option('--worktree', 'give it a checkout of its own, on the branch bullpen/NAME')
    .option('--no-worktree', 'take it back to the checkout that its worktree was made from')
    .option('--role <role>', 'its instructions and defaults; see `bullpen roles`')
    .addOption(new Option('--agent <role>', 'another spelling of --role').conflicts('role'))
    .option('--system-prompt <text>', "added to its instructions, after its role's")
    .option('--tags <tags>', 'comma-separated; teammates see them', commaSeparated)
    .option('-c, --channels <channels>', "comma-separated (default: the project's channel)", commaSeparated)
    .addOption(new Option('--wake <policy>', 'what wakes it there (default: mentions)').choices(WAKE_POLICIES))
    .option('-m, --model <model>', "the model (default: the harness's own)")
    .option('--effort <level>', 'the reasoning effort')
    .addOption(
      new Option('--permissions <level>', 'what it may do without asking (default: edits)').choices(PERMISSIONS),
    )
    .option('--permission-mode <mode>', "the harness's own mode, in place of the one that --permissions gives")
    .addOption(new Option('--prompt <text>', 'its first task, sent as a DM; - reads stdin').conflicts('promptFile'))
    .option('-p, --prompt-file <file>', 'the same, from a file')
    .option('--mcp-config <file>', 'more MCP servers: a JSON file with "mcpServers", or that JSON itself')
    .addOption(new Option('--cache-ttl <ttl>', "the lifetime of Claude Code's prompt cache").choices(['5m', '1h']))
    .option('-e, --env <name[=value]>', 'a variable for the agent; with no value, yours; repeatable', repeated)
    .option('--perm-target <name>', 'the human or agent who gets its permission requests (default: the owner)')
    .option('--ask-target <name>', "who gets its harness's questions (default: the same)")
    .option('--ask-irc <channel>', 'post those questions in this channel, not in a DM', channelName)
    .option('--perm-irc', 'accepted and not needed: requests reach IRC like any other DM')
    .option('--may-spawn', 'let it spawn and stop agents of its own, with no more rights than it has')
    .option('--no-may-spawn', 'take that back')
    .addOption(
      new Option('--memory <whose>', 'its own, that of its project and role, or none (default: own)').choices([
        'own',
        'shared',
        'none',
      ]),
    )
    .option('--handoff-at <fraction>', 'hand off to a fresh session when its context is this full; 0 for never', Number)
    .addOption(new Option('--handoff-harness <harness>', 'where it goes on after that').choices(HARNESS_NAMES))
    .option('--steer-compact', 'tell every compaction what to keep')
    .option('--no-steer-compact', 'take that back')
    .option('--quiet-hours <hours>', 'when its messages are held, such as 23:00-08:00; or off')
    .option('--park-minutes <n>', 'idle time before its process is ended; 0 for never (default: 30)', wholeNumber)
    .option('--tmux', 'run its terminal in tmux, rather than headless')
    .option('-s, --session <name>', 'with --tmux: the tmux session (default: bullpen-NAME)')
    .option('--adopt', 'take over a dormant member of that name, revoking its credential')
    .action((name: string, args: string[], flags: SpawnFlags) => spawn(shell, name, args, flags))
}

async function spawn(shell: Shell, name: string, args: string[], flags: SpawnFlags): Promise<void> {
  if (args.length > shell.passedOn.length) {
    throw new UsageError(`Unexpected argument "${args[0]}".`, 'Arguments for the harness go after --.')
  }
  const {
    cwd,
    channels,
    prompt,
    promptFile,
    mcpConfig,
    env,
    askIrc,
    permIrc: _,
    agent: role,
    tmux,
    session,
    ...rest
  } = flags
  if (session !== undefined && !tmux) throw new UsageError('--session names a tmux session, so it needs --tmux.')
  const firstTask = await firstTaskOf(shell, prompt, promptFile)
  const start = async (input: Input<'agents.spawn'>) =>
    tmux
      ? (await import('../terminal/spawned.ts')).spawnInTmux(shell, input, session)
      : shell.call('agents.spawn', input)
  const agent = await start({
    name,
    role,
    ...rest,
    cwd: cwd && shell.path(cwd),
    defaultCwd: projectRoot(shell.cwd),
    askChannel: askIrc,
    channels: channels?.map(channelName),
    mcpServers: mcpConfig === undefined ? undefined : mcpServersIn(shell, mcpConfig),
    env: env && Object.fromEntries(env.map((entry) => variable(shell, entry))),
    args: args.length > 0 ? args : undefined,
  })
  shell.warn(agent.warnings)
  const sent =
    firstTask === undefined ? undefined : await shell.call('messages.send', { to: `@${agent.name}`, text: firstTask })
  const next = sent
    ? `It has your prompt as ${sent.id}. For the answer: bullpen read @${agent.name} --follow`
    : `Wake it: ${wakeExample(agent)}`
  shell.result({ ...agent, promptId: sent?.id ?? null }, () => `${describeSpawned(agent)}\n${next}`)
}

export function describeSpawned({ name, harness, cwd, channels, permissions }: Output<'agents.spawn'>): string {
  return `${name} is ready: ${harness} in ${cwd}, permissions "${permissions}", channels ${channels.join(' ') || 'none'}.`
}

export function wakeExample({ name, channels }: { name: string; channels: string[] }): string {
  return `bullpen send '${channels[0] ?? `@${name}`}' '@${name} what does this project do?' --wait`
}

/** Checked before the agent starts, so that a prompt which cannot be sent leaves nothing running. */
async function firstTaskOf(
  shell: Shell,
  prompt: string | undefined,
  file: string | undefined,
): Promise<string | undefined> {
  const text = file === undefined ? prompt && (await textOrStdin(prompt)) : contentOf(shell.path(file)).trimEnd()
  if (text?.trim() === '') throw new BullpenError('invalid_input', 'The prompt is empty.')
  if (Buffer.byteLength(text ?? '') > LIMITS.messageBytes) throw new BullpenError('limit_exceeded', MESSAGE_TOO_LARGE)
  return text
}

function contentOf(path: string): string {
  const text = readTextFile(path)
  if (text === undefined) throw new BullpenError('not_found', `There is no file ${path}.`)
  return text
}

function mcpServersIn(shell: Shell, given: string): AgentSpec['mcpServers'] {
  const inline = given.trimStart().startsWith('{')
  const source = inline ? '--mcp-config' : shell.path(given)
  const text = inline ? given : contentOf(source)
  let servers: AgentSpec['mcpServers']
  try {
    servers = (
      JSON.parse(text, (_, value: unknown) => withVariables(shell, value)) as Pick<AgentSpec, 'mcpServers'> | null
    )?.mcpServers
  } catch (error) {
    if (error instanceof BullpenError) throw error
    throw new BullpenError('invalid_input', `${source} is not valid JSON: ${explain(error)}.`)
  }
  if (servers) return servers
  throw new BullpenError(
    'invalid_input',
    `${source} has no "mcpServers".`,
    'It looks like {"mcpServers": {"NAME": {"command": "…"}}}.',
  )
}

/** An MCP configuration may name variables, with or without a default, as Claude Code's own do. */
function withVariables({ env }: Shell, value: unknown): unknown {
  if (typeof value !== 'string') return value
  return value.replace(/\$\{(\w+)(?::-([^}]*))?\}/g, (_, name: string, fallback?: string) => {
    const found = env[name] ?? fallback
    if (found === undefined)
      throw new BullpenError('invalid_input', `--mcp-config uses the variable ${name}, which is not set.`)
    return found
  })
}

function variable(shell: Shell, entry: string): [string, string] {
  const [name = '', ...value] = entry.split('=')
  const found = value.length > 0 ? value.join('=') : shell.env[name]
  if (found === undefined)
    throw new UsageError(`The variable ${name} is not set.`, `Give it a value: --env ${name}=VALUE.`)
  return [name, found]
}
