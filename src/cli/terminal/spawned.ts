import { existsSync, readFileSync, realpathSync, rmSync, statSync } from 'node:fs'
import { join } from 'node:path'
import type { Env } from '../../config/home.ts'
import { readTextFile, writePrivateFile } from '../../config/text-file.ts'
import { findProgram } from '../../harnesses/index.ts'
import type { AgentSpec } from '../../protocol/agent.ts'
import { BullpenError, type ErrorBody } from '../../protocol/errors.ts'
import { nameKey, toName } from '../../protocol/names.ts'
import type { Input, Output } from '../../protocol/operations/index.ts'
import { pause } from '../../protocol/signals.ts'
import { harnessEnvironment } from '../../runner/environment.ts'
import { prepareTerminalsDirectory, terminalsDirectory } from '../../terminal/rooms.ts'
import { type Ticket, takeSeat } from '../../terminal/seat.ts'
import { isOpen, isWatched, openPane, type Pane } from '../../terminal/tmux.ts'
import { MAIN } from '../background.ts'
import { Shell, UsageError } from '../shell.ts'
import { host, terminalProgram } from './host.ts'
import { projectAt, venueAt } from './venue.ts'

const POLL_MS = 100
/** What a terminal can honour of all that a spawn can say. */
const HONOURED = [
  'harness',
  'cwd',
  'model',
  'effort',
  'permissions',
  'permissionMode',
  'cacheTtl',
  'mcpServers',
  'env',
  'args',
  'permTarget',
  'askTarget',
  'askChannel',
]

/** Goes through a private file: it holds credentials, and a tmux server that is running has an environment of its own. */
interface Orders {
  env: Env
  cwd: string
  ticket: Ticket
}

function paneFile(shell: Shell, memberId: string): string {
  return join(terminalsDirectory(shell.home.root), `pane-${memberId}.json`)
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
  const { name, channels, adopt, defaultCwd, ...given } = input
  const [unsupported] =
    Object.entries(given).find(([key, value]) => value !== undefined && !HONOURED.includes(key)) ?? []
  if (unsupported) throw new UsageError(`--tmux cannot be combined with the option "${unsupported}".`)

  const before = (await shell.call('agents.list', {})).find((agent) => nameKey(agent.name) === nameKey(name))
  const cwd = existingDirectory(given.cwd ?? before?.cwd ?? defaultCwd ?? shell.cwd)
  const { settings, project, warnings } = projectAt(shell, cwd)
  const hasClaude = findProgram('claude', { settings, root: project.root, path: shell.env.PATH })
  const harness = given.harness ?? before?.harness ?? settings.harness ?? (hasClaude ? 'claude' : 'codex')
  terminalProgram(shell, { harness, cwd })

  const venue = await venueAt(shell, cwd)
  const directory = await prepareTerminalsDirectory(shell.home.root, settings.stopGraceSeconds)
  const spec = { ...given, harness, cwd } as Partial<AgentSpec>
  const ticket = await takeSeat(venue, { name, kind: 'spawned', spec, project, channels, adopt, reuse: true })
  const file = join(directory, `${process.pid}.json`)
  try {
    writePrivateFile(file, JSON.stringify({ env: shell.env, cwd: shell.cwd, ticket } satisfies Orders))
    // A tmux server that this starts keeps the environment for every later window.
    const env = harnessEnvironment(shell.env, {})
    const command = [process.execPath, MAIN, 'terminal-host', file]
    const pane = await openPane(env, session ?? `bullpen-${toName(name, 'agent')}`, ticket.name, cwd, command)
    writePrivateFile(paneFile(shell, ticket.memberId), JSON.stringify(pane))
    const agent = await untilOpen(shell, ticket, pane, file, settings.hostCallSeconds)
    if (agent.status === 'starting')
      warnings.push(`It is not ready yet, and may be showing a dialog: \`bullpen attach ${agent.name}\`.`)
    const permissions = ticket.spec.permissions ?? settings.permissions
    return { ...agent, permissions, channels: ticket.channels, warnings }
  } catch (error) {
    await shell.call('hosts.leave', { hostId: ticket.hostId })
    throw error
  } finally {
    for (const path of [file, `${file}.error`]) rmSync(path, { force: true })
  }
}

function existingDirectory(path: string): string {
  if (existsSync(path) && statSync(path).isDirectory()) return realpathSync(path)
  throw new BullpenError('invalid_input', `There is no directory ${path}.`)
}

async function untilOpen(shell: Shell, ticket: Ticket, pane: Pane, file: string, seconds: number) {
  const deadline = Date.now() + seconds * 1000
  while (await isOpen(shell.env, pane)) {
    const agent = (await shell.call('agents.list', {})).find(({ id }) => id === ticket.memberId)
    const isUp = agent && ['idle', 'working', 'waiting'].includes(agent.status)
    if (agent && (isUp || Date.now() > deadline)) return agent
    await pause(POLL_MS)
  }
  const failure = readTextFile(`${file}.error`)
  if (failure) throw BullpenError.fromBody(JSON.parse(failure) as ErrorBody)
  throw new BullpenError('harness_unavailable', `${ticket.name}'s terminal closed before it was ready.`)
}

/** What runs in the pane. */
export async function hostInPane(file: string): Promise<void> {
  const { env, cwd, ticket } = JSON.parse(readFileSync(file, 'utf8')) as Orders
  rmSync(file)
  process.chdir(cwd)
  const { TERM, TMUX = '', TMUX_PANE = '' } = process.env
  const shell = new Shell({ ...env, TERM, TMUX, TMUX_PANE }, false, [])
  const pane = { socket: TMUX.split(',').slice(0, -2).join(','), id: TMUX_PANE, session: '' }
  try {
    const venue = await venueAt(shell, ticket.spec.cwd)
    const code = await host(shell, venue, ticket, ticket.spec.args ?? [], {
      isAttended: () => isWatched(shell.env, pane),
    })
    const hint = `Run \`bullpen ${ticket.spec.harness}\` with the same arguments to see why.`
    if (code !== 0)
      throw new BullpenError('harness_unavailable', `${ticket.spec.harness} exited with code ${code}.`, hint)
  } catch (error) {
    writePrivateFile(`${file}.error`, JSON.stringify(BullpenError.from(error)))
  } finally {
    rmSync(paneFile(shell, ticket.memberId), { force: true })
  }
}
