import { closeSync, openSync } from 'node:fs'
import { createInterface } from 'node:readline'
import type { Readable } from 'node:stream'
import { type Home, prepareHome } from '../../config/home.ts'
import { pause } from '../../lib/signals.ts'
import { BullpenError, type ErrorBody } from '../../protocol/core/errors.ts'
import { flagName } from '../../protocol/core/names.ts'
import { type HubAddress, readHubAddress, type ServeFlags } from '../../server/hub-address.ts'
import { signalProcess, start } from '../../workspace/exec/exec.ts'
import { findProcess } from '../../workspace/exec/process-table.ts'
import { configuredUrl } from '../shell/connect.ts'
import { MAIN } from '../shell/installation.ts'
import type { Shell } from '../shell/shell.ts'

const POLL_MS = 50
const RIVAL_PATIENCE_MS = 10_000
const STOP_PATIENCE_MS = 30_000

type Ready = Pick<HubAddress, 'url' | 'ircPort' | 'pid'>

async function isAlive({ pid, startedAt }: HubAddress): Promise<boolean> {
  return (await findProcess(pid))?.startedAt === startedAt
}

export async function runningHub(home: Home): Promise<HubAddress | undefined> {
  const address = readHubAddress(home)
  return address && (await isAlive(address)) ? address : undefined
}

/** Starts a hub in the background, unless this home has one. */
export async function up(shell: Shell, flags: ServeFlags = {}): Promise<Ready & { started: boolean }> {
  const found = ({ url, ircPort, pid }: Ready) => ({ url, ircPort, pid, started: false })
  const running = await runningHub(shell.home)
  if (running) return found(running)

  const reply = await shell.during('Starting the hub', launch(shell, flags))
  if (!('error' in reply)) return { ...reply, started: true }
  // Another `up` may have got there first, and still be starting.
  const lostTheRace = reply.error.message.startsWith('Another hub')
  for (let waitedMs = 0; lostTheRace && waitedMs < RIVAL_PATIENCE_MS; waitedMs += POLL_MS) {
    const rival = await runningHub(shell.home)
    if (rival) return found(rival)
    await pause(POLL_MS)
  }
  throw BullpenError.fromBody(reply.error)
}

/** Starts this home's hub, unless commands are meant for another. */
export async function ensureHub(shell: Shell): Promise<void> {
  if (shell.env.BULLPEN_SESSION || (await configuredUrl(shell))) return
  if ((await up(shell)).started) shell.note('Started the hub. `bullpen down` stops it.')
}

async function launch(shell: Shell, flags: ServeFlags): Promise<Ready | { error: ErrorBody }> {
  const { home, env } = shell
  prepareHome(home)
  const log = openSync(home.hubLog, 'a', 0o600)
  // The log goes to numbered files beside that one, which is left with what a crash prints.
  const args = asArguments(anchored(shell, { logFile: home.hubLog, ...flags }))
  const child = start(process.execPath, [MAIN, 'serve', '--json', ...args], {
    cwd: home.root,
    env: { ...env, BULLPEN_HOME: home.root },
    detached: true,
    stdio: ['ignore', 'pipe', log],
  })
  closeSync(log)
  child.unref()
  const stdout = child.stdout as Readable
  for await (const line of createInterface({ input: stdout })) {
    stdout.destroy()
    return JSON.parse(line) as Ready | { error: ErrorBody }
  }
  throw new BullpenError('internal', 'The hub ended before it was ready.', `See ${home.hubLog}.`)
}

/** The flags with their paths made absolute, so that they mean the same in another directory. */
export function anchored(shell: Shell, flags: ServeFlags): ServeFlags {
  const paths = (['tlsCert', 'tlsKey', 'logFile'] as const).filter((name) => flags[name] !== undefined)
  return { ...flags, ...Object.fromEntries(paths.map((name) => [name, shell.path(String(flags[name]))])) }
}

function asArguments(flags: ServeFlags): string[] {
  return Object.entries(flags).flatMap(([name, value]) => {
    const flag = flagName(name)
    if (name === 'runner') return value ? [] : ['--no-runner']
    if (value === true) return [`--${flag}`]
    return [`--${flag}=${value}`]
  })
}

/** Stops this home's hub and says whether there was one. */
export async function down(shell: Shell): Promise<boolean> {
  shell.assertPerson('stop the hub')
  const hub = await runningHub(shell.home)
  if (!hub) return false
  await shell.during('Waiting for the hub and its agents to stop', end(hub))
  return true
}

async function end(hub: HubAddress): Promise<void> {
  signalProcess(hub.pid, 'SIGTERM')
  for (let waitedMs = 0; await isAlive(hub); waitedMs += POLL_MS) {
    if (waitedMs >= STOP_PATIENCE_MS) signalProcess(hub.pid, 'SIGKILL')
    await pause(POLL_MS)
  }
}
