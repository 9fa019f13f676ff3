import { rmSync } from 'node:fs'
import { join } from 'node:path'
import { guardedPaths, terminalsDirectory } from '../../config/home.ts'
import { loadProjectSettings } from '../../config/settings.ts'
import { assertSameBuild, BUILD } from '../../protocol/core/version.ts'
import { Grants } from '../../runner/machine/grants.ts'
import type { Machine } from '../../runner/machine/machine.ts'
import { promptsFrom } from '../../runner/machine/prompts.ts'
import { librariesAt } from '../../server/libraries.ts'
import { prepareTerminalsDirectory } from '../../terminal/directory.ts'
import type { HubConnection } from '../../terminal/hub-connection.ts'
import { Processes } from '../../workspace/exec/processes.ts'
import { projectAt } from '../projects/project.ts'
import { hubUrl } from '../shell/connect.ts'
import { lastingClients } from '../shell/lasting-clients.ts'
import type { Shell } from '../shell/shell.ts'

const unheard = () => undefined
const SILENT = { info: unheard, warn: unheard, error: unheard }

export async function connectFrom(shell: Shell, cwd: string): Promise<HubConnection> {
  // This refuses an agent's shell, and says what is missing if there is no hub or no credential.
  const { build } = await shell.call('hub.info', {})
  assertSameBuild(build, BUILD)
  const { home } = shell
  const { settings } = projectAt(shell, cwd)
  return {
    ...(await lastingClients(shell)),
    settings,
    ...librariesAt(home),
    log: SILENT,
    homeRoot: home.root,
    prompts: promptsFrom(home.prompts),
  }
}

/** This machine as a runner sees it, with a private directory for this process. The caller removes that. */
export async function machineAt(shell: Shell, { client, ...connection }: HubConnection) {
  const { settings } = connection
  const { home, env } = shell
  const parent = await prepareTerminalsDirectory(terminalsDirectory(home), settings.stopGraceSeconds)
  const directory = join(parent, String(process.pid))
  const url = await hubUrl(shell)
  const machine: Machine = {
    ...connection,
    env,
    hubUrl: url,
    grants: new Grants(client, url),
    processes: new Processes(directory, settings.stopGraceSeconds),
    scheduled: home.scheduled,
    project: (cwd) => loadProjectSettings(home, env, cwd),
    ...guardedPaths(home),
  }
  return { machine, directory }
}

/** For a command that runs a project's commands itself. */
export async function withMachine<T>(shell: Shell, cwd: string, work: (machine: Machine) => Promise<T>): Promise<T> {
  const { machine, directory } = await machineAt(shell, await connectFrom(shell, cwd))
  return work(machine).finally(() => rmSync(directory, { recursive: true, force: true }))
}
