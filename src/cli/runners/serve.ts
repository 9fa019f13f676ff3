import { z } from 'zod'
import { createClient } from '../../client/index.ts'
import { startMcpRelay } from '../../client/mcp-relay.ts'
import { prepareHome } from '../../config/home.ts'
import { withSavedVariables } from '../../config/hub-environment.ts'
import { givenSettings } from '../../config/settings.ts'
import { fetchThroughProxy } from '../../lib/proxy.ts'
import { aborted } from '../../lib/signals.ts'
import { MemberName } from '../../protocol/core/fields.ts'
import { parseInput } from '../../protocol/core/parse.ts'
import { Settings } from '../../protocol/settings.ts'
import { shrinkWhenIdle } from '../../server/idle-memory.ts'
import { startLocalRunner } from '../../server/local-runner.ts'
import { createLog } from '../../server/log.ts'
import { interruption } from '../shell/input.ts'
import type { Shell } from '../shell/shell.ts'
import { runnerCredential } from './credential.ts'

export interface RunnerFlags {
  name?: string
  logFile?: string
}

export async function serveRunner(shell: Shell, { name, logFile }: RunnerFlags): Promise<void> {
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
    const env = withSavedVariables(shell.home, shell.env)
    await fetchThroughProxy(env)
    const runner = await startLocalRunner({ home: shell.home, env }, link, { token, name })
    shell.printJson({ url: hubs.urls.join(','), name: runner.name, pid: process.pid })
    shrinkWhenIdle()
    const failure = await Promise.race([aborted(stopping), runner.lockedOut])
    await runner.stop()
    if (failure) throw failure
  } finally {
    relay?.close()
  }
}
