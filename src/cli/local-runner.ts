import { dirname } from 'node:path'
import { createClient } from '../client/index.ts'
import { prepareHome } from '../config/home.ts'
import { givenSettings, loadProjectSettings } from '../config/settings.ts'
import { readTextFile } from '../config/text-file.ts'
import { BullpenError } from '../protocol/errors.ts'
import { Settings } from '../protocol/settings.ts'
import { aborted } from '../protocol/signals.ts'
import type { Machine } from '../runner/machine.ts'
import { promptsFrom } from '../runner/prompts.ts'
import { Runner } from '../runner/runner.ts'
import { tryLock } from '../store/lock.ts'
import { Processes } from '../workspace/processes.ts'
import { hubUrl } from './connect.ts'
import { interruption } from './input.ts'
import { createLog } from './log.ts'
import { type Shell, toJson } from './shell.ts'

const HOST_NAME = 'local'

/** Starts this home's runner. There is one at most: a second would end the first one's processes as leftovers. */
export async function startLocalRunner(
  { home, env }: Shell,
  link: Pick<Machine, 'settings' | 'log' | 'hubUrl' | 'connect'>,
) {
  const token = readTextFile(home.runnerCredential)?.trim()
  if (!token)
    throw new BullpenError(
      'unauthorized',
      `There is no runner's credential in ${home.root}.`,
      'Start the hub there first.',
    )
  const unlock = tryLock(home.runnerLock)
  if (!unlock) {
    const hint = 'Stop it first, or start the hub with --no-runner.'
    throw new BullpenError('conflict', `A runner is already running in ${home.root}.`, hint)
  }

  const machine: Machine = {
    ...link,
    env,
    processes: new Processes(home.processes, link.settings.stopGraceSeconds),
    prompts: promptsFrom(home.prompts),
    project: (cwd) => loadProjectSettings(home, env, cwd),
    secretPaths: [dirname(home.ownerCredential), dirname(home.store), home.settings, home.agents],
    lockedPaths: [home.trusted, home.prompts, home.roles, dirname(home.processes)],
  }
  const runner = new Runner(machine, token)
  const stop = () => runner.stop().finally(unlock)
  try {
    await runner.start(HOST_NAME)
  } catch (error) {
    await stop()
    throw error
  }
  return { stop, lockedOut: runner.lockedOut }
}

export async function runAlone(shell: Shell): Promise<void> {
  const settings = Settings.parse(givenSettings(shell.home, shell.env))
  const url = await hubUrl(shell)
  const stopping = interruption()
  prepareHome(shell.home)
  const connect = (token: string) => createClient({ url, token })
  const runner = await startLocalRunner(shell, { settings, log: createLog(), hubUrl: url, connect })
  process.stdout.write(`${toJson({ url, pid: process.pid })}\n`)
  const failure = await Promise.race([aborted(stopping), runner.lockedOut])
  await runner.stop()
  if (failure) throw failure
}
