import { aborted } from '../../lib/signals.ts'
import { harnessEnvironment } from '../../runner/machine/environment.ts'
import type { Machine } from '../../runner/machine/machine.ts'
import { withOwnPath } from '../../workspace/exec/own-path.ts'

/** Each holds off sleep for as long as `cat` runs, which is until our end of its input closes, even by SIGKILL. */
const INHIBITORS: Partial<Record<NodeJS.Platform, string>> = {
  darwin: 'exec caffeinate -i cat',
  linux: "exec systemd-inhibit --what=idle:sleep --who=Bullpen --why='A milestone is under way' cat",
}

/** Keeps the machine awake until the signal aborts. Where it cannot, the work goes on all the same. */
export async function stayAwake({ settings, processes, env }: Machine, signal: AbortSignal): Promise<never> {
  const command = settings.keepAwake ? INHIBITORS[process.platform] : undefined
  const child = command
    ? await processes
        .start({ program: '/bin/sh', args: ['-c', command], cwd: '/', env: withOwnPath(harnessEnvironment(env, {})) })
        .catch(() => undefined)
    : undefined
  await aborted(signal)
  await child?.end()
  throw signal.reason
}
