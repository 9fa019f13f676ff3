// Runs the project's own server in a change's worktree, so that a person can try the change.

import { randomBytes } from 'node:crypto'
import { join } from 'node:path'
import { stripVTControlCharacters } from 'node:util'
import { linkedAbort } from '../../lib/signals.ts'
import { storable } from '../../lib/text.ts'
import { BullpenError, explain } from '../../protocol/core/errors.ts'
import { grantText } from '../../protocol/core/grant.ts'
import { maskSecrets } from '../../protocol/core/secrets.ts'
import type { ChangePlace } from '../../protocol/features/changes/change.ts'
import type { ServeCall, Serving } from '../../protocol/features/changes/details.ts'
import { harnessEnvironment } from '../../runner/machine/environment.ts'
import type { Machine } from '../../runner/machine/machine.ts'
import { ownFiles } from '../../runner/machine/machine.ts'
import { learnProjectSecrets } from '../../runner/machine/secrets.ts'
import { ensureSetUp } from '../../runner/worktrees/set-up.ts'
import type { Use } from '../../runner/worktrees/use.ts'
import { directoryOf, projectOf } from '../../runner/worktrees/use.ts'
import type { Inbound } from '../../workspace/sandbox/inbound.ts'
import { serveThroughRelay } from '../../workspace/sandbox/inbound.ts'
import { describeObstacle } from '../../workspace/sandbox/probe.ts'
import { Sandbox } from '../../workspace/sandbox/sandbox.ts'
import { workspaceAt } from '../../workspace/sandbox/workspace.ts'
import { inWorktree } from '../../workspace/worktree/environment.ts'
import { portsOf } from '../../workspace/worktree/ports.ts'
import type { Server } from './servers.ts'
import { serversOf, stopServing } from './servers.ts'
import { locate, useOf } from './steps.ts'

const LOG_CHARACTERS = 50_000
/** One that was forgotten would hold its memory until the runner stops. */
const SERVES_MS = 2 * 3_600_000

export async function serve(machine: Machine, { change, action }: ServeCall, signal: AbortSignal): Promise<Serving> {
  const use = useOf(machine, change, signal)
  // The person's own checkout names the command, and the change cannot.
  const command = projectOf(use).settings.worktreeServe ?? null
  const servers = serversOf(machine)
  const isUp = () => ['starting', 'serving'].includes(servers.get(change.root)?.state ?? '')
  if (action === 'stop') await stopServing(machine, change.root)
  if (action === 'start' && !isUp()) {
    if (!command)
      throw new BullpenError(
        'conflict',
        'The project names no command that serves it.',
        'Set `worktree_serve` to one that listens on $PORT.',
      )
    servers.set(change.root, startServer(use, change, command))
  }
  const { state = 'stopped', url = null, log = '' } = servers.get(change.root) ?? {}
  return { command, state, url, log: maskSecrets(storable(stripVTControlCharacters(log))) }
}

function startServer(use: Use, change: ChangePlace, command: string): Server {
  const { signal, abort } = linkedAbort(use.signal, AbortSignal.timeout(SERVES_MS))
  const server: Server = {
    state: 'starting',
    url: null,
    log: '',
    stop() {
      abort()
      return ended
    },
  }
  const print = (text: string) => {
    server.log = (server.log + text).slice(-LOG_CHARACTERS)
  }
  // Cookies ignore ports, so only a name of its own keeps the hub's away from it.
  const onListening = (port: number) =>
    Object.assign(server, { state: 'serving', url: `http://try-${randomBytes(6).toString('hex')}.localhost:${port}/` })
  const ended: Promise<void> = run({ ...use, signal }, change, { command, print, onListening })
    .catch((error: unknown) => print(signal.aborted ? '' : `\n${explain(error)}\n`))
    .then(() => {
      Object.assign(server, { state: signal.aborted ? 'stopped' : 'failed', url: null })
      abort()
    })
  return server
}

async function run(
  use: Use,
  change: ChangePlace,
  wanted: Pick<Inbound, 'command' | 'print' | 'onListening'>,
): Promise<void> {
  const { machine, signal } = use
  const { root } = await locate(use, change)
  await ensureSetUp(use, root)
  const project = projectOf(use)
  const cwd = join(root, directoryOf(use))
  await learnProjectSecrets(project, cwd)
  const env = inWorktree(cwd, harnessEnvironment(machine.env, project.settings.env))
  // The last of the worktree's ports, since its agent takes the first.
  const port = portsOf(root)?.last
  if (!port) throw new BullpenError('conflict', `${root} has no ports of its own.`)
  const inbound = { ...wanted, cwd, env, port, signal, processes: machine.processes }

  const status = await machine.grants.sandboxStatus(project, env, signal)
  const { obstacle } = status
  if (status.obstacle && status.hasConsent) return serveThroughRelay(inbound)
  if (obstacle)
    throw new BullpenError(
      'forbidden',
      `It runs code that agents wrote, so it needs a sandbox. ${describeObstacle(obstacle)}`,
    )

  const sandbox = await Sandbox.open({
    workspace: await workspaceAt(cwd, project.root, env),
    ...{ env, passed: Object.keys(project.settings.env), trusted: project.trusted, isCheck: true },
    grants: await machine.grants.of(project, signal),
    own: ownFiles(machine, project),
    directories: machine.sandboxDirectories,
    onRefused: async (grant) => {
      wanted.print(`[The sandbox refused a connection. \`bullpen grant add ${grantText(grant)}\` allows it.]\n`)
      return false
    },
  })
  try {
    // A server makes no commits, and must not hold the worktree's git directory while the change goes on.
    await sandbox.enter('write').then(() => sandbox.leave())
    await serveThroughRelay({ ...inbound, launcher: sandbox.launcher })
  } finally {
    await sandbox.close()
    for (const text of sandbox.links.takeNews()) wanted.print(`[${text}]\n`)
  }
}
