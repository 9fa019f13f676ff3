import { z } from 'zod'
import { createClient } from '../client/index.ts'
import { startMcpRelay } from '../client/mcp-relay.ts'
import { guardedPaths, prepareHome } from '../config/home.ts'
import { projectReader } from '../config/last-good.ts'
import { givenSettings } from '../config/settings.ts'
import { aborted } from '../lib/signals.ts'
import { BullpenError } from '../protocol/core/errors.ts'
import { MemberName } from '../protocol/core/fields.ts'
import { parseInput } from '../protocol/core/parse.ts'
import { Settings } from '../protocol/settings.ts'
import { driverConfinement } from '../runner/git-drivers.ts'
import { Grants } from '../runner/grants.ts'
import type { Machine } from '../runner/machine.ts'
import { promptsFrom } from '../runner/prompts.ts'
import { Runner } from '../runner/runner.ts'
import { tryLock } from '../store/lock.ts'
import { withDispatchers } from '../workflows/dispatcher/index.ts'
import { Drivers } from '../workflows/drivers.ts'
import { KINDS } from '../workflows/kinds.ts'
import { Processes } from '../workspace/processes.ts'
import { confineGitCommandsWith } from '../workspace/run-git.ts'
import { shrinkWhenIdle } from './idle-memory.ts'
import { interruption } from './input.ts'
import { librariesAt } from './libraries.ts'
import { createLog } from './log.ts'
import { runnerCredential } from './runner-credential.ts'
import type { Shell } from './shell.ts'

/** Starts this home's runner. There is one at most: a second would end the first one's processes as leftovers. */
export async function startLocalRunner(
  { home, env }: Shell,
  link: Pick<Machine, 'settings' | 'log' | 'hubUrl' | 'connect'>,
  { token, name }: { token: string; name?: string | undefined },
) {
  const unlock = tryLock(home.runnerLock)
  if (!unlock) {
    const hint = 'Stop it first, or start the hub with --no-runner.'
    throw new BullpenError('conflict', `A runner is already running in ${home.root}.`, hint)
  }

  const machine: Machine = {
    ...link,
    env,
    processes: new Processes(home.processes, link.settings.stopGraceSeconds),
    scheduled: home.scheduled,
    prompts: promptsFrom(home.prompts),
    project: projectReader(home, env, link.log),
    grants: new Grants(link.connect(token), link.hubUrl),
    ...guardedPaths(home),
    ...librariesAt(home),
  }
  confineGitCommandsWith(driverConfinement({ ...machine, grants: async () => machine.grants }))
  const runner = new Runner(machine, token, withDispatchers(machine, new Drivers(machine, KINDS)))
  const stop = () => runner.stop().finally(unlock)
  try {
    return { name: await runner.start(name), stop, lockedOut: runner.lockedOut }
  } catch (error) {
    await stop()
    throw error
  }
}

export interface RunnerFlags {
  name?: string
  logFile?: string
}

export async function runAlone(shell: Shell, { name, logFile }: RunnerFlags): Promise<void> {
  const settings = Settings.parse(givenSettings(shell.home, shell.env))
  if (name !== undefined) parseInput(z.object({ name: MemberName }), { name }, 'runner')
  prepareHome(shell.home)
  const { hubs, token } = await runnerCredential(shell, name)
  const log = await createLog(settings, logFile && shell.path(logFile))
  const stopping = interruption()
  const silenceSeconds = settings.hubSilenceSeconds
  const connect = (token: string) => createClient({ url: hubs, token, silenceSeconds })
  // A harness can neither fail over nor ask a hub for its proof.
  const needsRelay = hubs.urls.length > 1 || hubs.agentFor(hubs.current) !== undefined
  const relay = needsRelay ? await startMcpRelay(hubs, silenceSeconds) : undefined
  try {
    const link = { settings, log, hubUrl: relay?.url ?? hubs.current, connect }
    const runner = await startLocalRunner(shell, link, { token, name })
    shell.printJson({ url: hubs.urls.join(','), name: runner.name, pid: process.pid })
    shrinkWhenIdle()
    const failure = await Promise.race([aborted(stopping), runner.lockedOut])
    await runner.stop()
    if (failure) throw failure
  } finally {
    relay?.close()
  }
}
