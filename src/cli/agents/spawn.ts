import { checkoutRoot } from '../../config/home.ts'
import { readTextFile } from '../../config/text-file.ts'
import type { AgentSpec } from '../../protocol/core/agent.ts'
import { BullpenError, explain } from '../../protocol/core/errors.ts'
import { CHOOSE_WHO_PAYS } from '../../protocol/core/harness-hints.ts'
import { LIMITS, MESSAGE_TOO_LARGE } from '../../protocol/core/limits.ts'
import type { Input, Output } from '../../protocol/operations.ts'
import { ask, channelName, textOrStdin } from '../shell/input.ts'
import { type Shell, UsageError } from '../shell/shell.ts'

/** Most flags are named as the operation's fields are. */
export interface SpawnFlags extends Omit<Input<'agents.spawn'>, 'name' | 'env'> {
  prompt?: string
  promptFile?: string
  mcpConfig?: string
  env?: string[]
  tmux?: boolean
  session?: string
  tag?: string[]
  agent?: string
  askIrc?: string
  permIrc?: boolean
}

export async function spawn(shell: Shell, name: string, args: string[], flags: SpawnFlags): Promise<void> {
  if (args.length > shell.passedOn.length) {
    throw new UsageError(`Unexpected argument "${args[0]}".`, 'Arguments for the harness go after --.')
  }
  const { prompt, promptFile, mcpConfig, askIrc, permIrc: _, agent: role, tag: tags, tmux, session, ...rest } = flags
  const { cwd, channels, env } = rest
  if (session !== undefined && !tmux) throw new UsageError('--session names a tmux session, so it needs --tmux.')
  const firstTask = await firstTaskOf(shell, prompt, promptFile)
  const start = async (input: Input<'agents.spawn'>) =>
    tmux ? (await import('../terminal/spawned.ts')).spawnInTmux(shell, input, session) : spawnHeadless(shell, input)
  const agent = await start({
    name,
    role,
    tags,
    ...rest,
    cwd: cwd && shell.path(cwd),
    defaultCwd: checkoutRoot(shell.cwd),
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
  const landing = rest.worktree && `Read its work: bullpen diff ${agent.name}. Land it: bullpen land ${agent.name}`
  shell.result({ ...agent, promptId: sent?.id ?? null }, () =>
    [describeSpawned(agent), next, landing].filter(Boolean).join('\n'),
  )
}

/** Starts a headless agent, and says so. */
export async function spawnAndTell(shell: Shell, input: Input<'agents.spawn'>): Promise<Output<'agents.spawn'>> {
  const agent = await spawnHeadless(shell, input)
  shell.warn(agent.warnings)
  shell.say(describeSpawned(agent))
  return agent
}

/** A person at a terminal is asked who pays, where that is not clear, and the answer is kept. */
async function spawnHeadless(shell: Shell, input: Input<'agents.spawn'>): Promise<Output<'agents.spawn'>> {
  const start = () => shell.during(`Starting ${input.name}`, shell.call('agents.spawn', input))
  try {
    return await start()
  } catch (error) {
    const { message, hint } = BullpenError.from(error)
    if (hint !== CHOOSE_WHO_PAYS || !shell.interactive || input.on) throw error
    const answer = await ask(`${message}\nWhich should pay for agents from now on? [subscription/key]`)
    const payWith = /^s/i.test(answer) ? 'subscription' : /^(k|api)/i.test(answer) ? 'api-key' : undefined
    if (!payWith) throw error
    ;(await import('../../config/save-settings.ts')).saveSettings(shell.home, [['payWith', payWith]])
    return start()
  }
}

function describeSpawned({ name, harness, cwd, channels, permissions, signIn }: Output<'agents.spawn'>): string {
  const paid = signIn ? ` It is paid for by ${signIn}.` : ''
  return `${name} is ready: ${harness} in ${cwd}, permissions "${permissions}", channels ${channels.join(' ') || 'none'}.${paid}`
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
