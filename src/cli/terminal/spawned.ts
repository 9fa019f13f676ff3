import { existsSync, readFileSync, realpathSync, rmSync } from 'node:fs'
import { dirname, join } from 'node:path'
import { type Env, terminalsDirectory } from '../../config/home.ts'
import { readTextFile } from '../../config/text-file.ts'
import { writePrivateFile } from '../../lib/private-file.ts'
import { pause } from '../../lib/signals.ts'
import { type Agent, AgentSpec } from '../../protocol/core/agent.ts'
import { BullpenError, type ErrorBody, explain } from '../../protocol/core/errors.ts'
import type { Permissions } from '../../protocol/core/fields.ts'
import { nameKey, toName } from '../../protocol/core/names.ts'
import { parseInput } from '../../protocol/core/parse.ts'
import type { Input, Output } from '../../protocol/operations.ts'
import { prepare, WAITS_FOR_SET_UP } from '../../runner/core/launch.ts'
import { harnessEnvironment } from '../../runner/machine/environment.ts'
import type { Machine } from '../../runner/machine/machine.ts'
import { restorePlace } from '../../runner/worktrees/agents.ts'
import { ensureSetUp } from '../../runner/worktrees/set-up.ts'
import { type TerminalLease, takeLease } from '../../terminal/hub-connection.ts'
import { isOpen, isWatched, openPane, type Pane } from '../../terminal/tmux.ts'
import { worktreeAround } from '../../workspace/git/private/places.ts'
import { failuresOf, noteFailure } from '../../workspace/worktree/setup.ts'
import { isDown } from '../shell/agent-status.ts'
import { MAIN } from '../shell/installation.ts'
import { Shell, UsageError } from '../shell/shell.ts'
import { host, terminalProgram } from './host.ts'
import { connectFrom, machineAt } from './hub-connection.ts'

const POLL_MS = 100
const HINT_AFTER_MS = 8000
/** Options that need a runner. */
const OF_RUNNERS = {
  on: '--on',
  maySpawn: '--may-spawn',
  steerCompact: '--steer-compact',
  handoffAt: '--handoff-at',
  handoffHarness: '--handoff-harness',
  parkMinutes: '--park-minutes',
}

/** Goes through a private file: it holds credentials, and a tmux server that is running has an environment of its own. */
interface PaneStart {
  env: Env
  cwd: string
  lease: TerminalLease
  /** For this start only: the headless harness takes other arguments. */
  args: string[]
  signIn: string | undefined
}

export function paneFile(shell: Shell, memberId: string): string {
  return join(terminalsDirectory(shell.home), `pane-${memberId}.json`)
}

/** The tmux pane of an agent that was spawned into one on this machine. */
export async function paneOf(shell: Shell, memberId: string): Promise<Pane | undefined> {
  const pane = JSON.parse(readTextFile(paneFile(shell, memberId)) ?? 'null') as Pane | null
  return pane && (await isOpen(shell.env, pane)) ? pane : undefined
}

/** `spawn --tmux`: like `agents.spawn`, but the agent's host is a process in a tmux pane rather than a runner. */
export async function spawnInTmux(
  shell: Shell,
  input: Input<'agents.spawn'>,
  session?: string,
): Promise<Output<'agents.spawn'>> {
  for (const [option, flag] of Object.entries(OF_RUNNERS)) {
    if (input[option as keyof typeof OF_RUNNERS]) throw new UsageError(`${flag} cannot be combined with --tmux.`)
  }
  const { name, channels, wake, adopt, defaultCwd, args = [], on: _on, replace: _replace, ...given } = input
  const agents = await shell.call('agents.list', {})
  const before = agents.find((agent) => nameKey(agent.name) === nameKey(name))
  const cwd = given.cwd ?? before?.cwd ?? defaultCwd ?? shell.cwd
  if (given.harness) terminalProgram(shell, { harness: given.harness, cwd })
  const connection = await connectFrom(shell, cwd)
  const { machine, directory } = await machineAt(shell, connection)
  try {
    if (before && cwd === before.cwd) await restorePlace(machine, { cwd })
    const stated = { ...given, ...whereItWorks(machine, given, before), cwd, harness: given.harness ?? before?.harness }
    const wanted = parseInput(AgentSpec.partial({ harness: true }), stated, 'spawn')
    const claims = wanted.worktree ? await shell.call('agents.worktrees', { name }) : undefined
    const { spec, project, warnings: said, ...role } = await prepare(machine, { ...wanted, name }, claims)
    terminalProgram(shell, spec)
    const failures = await setUpBeforeStart(shell, machine, spec, role.permissions)
    const warnings = [...new Set([...said.filter((one) => !one.startsWith(WAITS_FOR_SET_UP)), ...failures])]
    const place = { channels: channels ?? (before ? undefined : role.channels), wake: wake ?? role.wake, project }
    const lease = await takeLease(connection, { name, kind: 'spawned', spec, ...place, adopt, reuse: true })
    const agent = await startPane(
      shell,
      { lease, args, signIn: role.signIn },
      session,
      join(directory, 'start'),
      connection.settings.hostCallSeconds,
    )
    const others = agents.filter((one) => one.cwd === spec.cwd && one.id !== agent.id && !isDown(one))
    if (others.length > 0) {
      const names = others.map((one) => one.name).join(', ')
      warnings.push(`${agent.name} shares ${spec.cwd} with ${names}. --worktree gives it a checkout of its own.`)
    }
    if (agent.status === 'starting') {
      warnings.push(`It is not ready yet, and may be showing a dialog: \`bullpen attach ${agent.name}\`.`)
    }
    return { ...agent, channels: lease.channels, warnings }
  } finally {
    rmSync(directory, { recursive: true, force: true })
  }
}

/** A person may type as soon as the terminal is open, so its worktree is set up first. A failure does not stop it. */
async function setUpBeforeStart(shell: Shell, machine: Machine, spec: AgentSpec, permissions: Permissions) {
  const root = worktreeAround(spec.cwd)?.root
  if (!root) return []
  const use = { machine, origin: spec.origin ?? spec.cwd, permissions, signal: new AbortController().signal }
  const onInstall = (command: string) => shell.note(`Setting up the worktree: ${command}`)
  return ensureSetUp(use, root, onInstall).then(failuresOf, (error: unknown) => noteFailure(root, explain(error)))
}

/** The hub lays the new spec over the old, so a worktree that the agent has is neither made again nor left by omission. */
function whereItWorks(machine: Machine, { cwd, worktree }: Partial<AgentSpec>, before: Agent | undefined) {
  if (!before || !existsSync(before.cwd)) return {}
  const { worktrees } = machine.project(before.cwd)
  if (!existsSync(worktrees) || !before.cwd.startsWith(`${realpathSync(worktrees)}/`)) return {}
  if (cwd && cwd !== before.cwd) return { origin: cwd, worktree: worktree ?? false }
  if (worktree === false) throw new UsageError('With --tmux, --no-worktree needs --cwd to say where to work.')
  return { worktree: undefined }
}

async function startPane(
  shell: Shell,
  { lease, args, signIn }: Omit<PaneStart, 'env' | 'cwd'>,
  session: string | undefined,
  file: string,
  seconds: number,
) {
  const {
    name,
    spec: { cwd },
  } = lease
  try {
    writePrivateFile(file, JSON.stringify({ env: shell.env, cwd: shell.cwd, lease, args, signIn } satisfies PaneStart))
    // A tmux server that this starts keeps the environment for every later window.
    const env = harnessEnvironment(shell.env, {})
    const command = [process.execPath, MAIN, 'terminal-host', file]
    const pane = await openPane(env, session ?? `bullpen-${toName(name, 'agent')}`, lease.name, cwd, command)
    writePrivateFile(paneFile(shell, lease.memberId), JSON.stringify(pane))
    return await untilOpen(shell, lease, pane, file, seconds)
  } catch (error) {
    await shell.call('hosts.leave', { hostId: lease.hostId })
    throw error
  }
}

async function untilOpen(shell: Shell, lease: TerminalLease, pane: Pane, file: string, seconds: number) {
  const hint = `Waiting for ${lease.name}'s terminal. To see whether it is asking something: bullpen attach ${lease.name}`
  setTimeout(() => shell.note(hint), HINT_AFTER_MS).unref()
  const deadline = Date.now() + seconds * 1000
  while (await isOpen(shell.env, pane)) {
    const agent = (await shell.call('agents.list', {})).find(({ id }) => id === lease.memberId)
    const isUp = agent && ['idle', 'working', 'waiting', 'held'].includes(agent.status)
    if (agent && (isUp || Date.now() > deadline)) return agent
    await pause(POLL_MS)
  }
  const failure = readTextFile(`${file}.error`)
  if (failure) throw BullpenError.fromBody(JSON.parse(failure) as ErrorBody)
  throw new BullpenError('harness_unavailable', `${lease.name}'s terminal closed before it was ready.`)
}

/** What runs in the pane. */
export async function hostInPane(file: string): Promise<void> {
  const { env, cwd, lease, args, signIn } = JSON.parse(readFileSync(file, 'utf8')) as PaneStart
  rmSync(file)
  process.chdir(cwd)
  const { TERM, TMUX = '', TMUX_PANE = '' } = process.env
  const shell = new Shell({ ...env, TERM, TMUX, TMUX_PANE }, false, [])
  const pane = { socket: TMUX.split(',').slice(0, -2).join(','), id: TMUX_PANE, session: '' }
  try {
    const connection = await connectFrom(shell, lease.spec.cwd)
    const code = await host(shell, connection, lease, args, {
      isAttended: () => isWatched(shell.env, pane),
      signIn,
    })
    const hint = `Run \`bullpen ${lease.spec.harness}\` with the same arguments to see why.`
    if (code !== 0)
      throw new BullpenError('harness_unavailable', `${lease.spec.harness} exited with code ${code}.`, hint)
  } catch (error) {
    // The directory is there for as long as the spawn waits.
    if (existsSync(dirname(file))) writePrivateFile(`${file}.error`, JSON.stringify(BullpenError.from(error)))
  } finally {
    rmSync(paneFile(shell, lease.memberId), { force: true })
  }
}
