import { prepareHome } from '../../config/home.ts'
import { withSavedVariables } from '../../config/hub-environment.ts'
import { givenSettings } from '../../config/settings.ts'
import { fetchThroughProxy } from '../../lib/proxy.ts'
import { Settings } from '../../protocol/settings.ts'
import type { HubAddress, ServeFlags } from '../../server/hub-address.ts'
import { createLog } from '../../server/log.ts'
import { runServer } from '../../server/server.ts'
import { interruption } from '../shell/input.ts'
import type { Shell } from '../shell/shell.ts'
import { backUpBeforeMigrating } from '../store/safety-copy.ts'
import { anchored } from './background.ts'
import { renewLauncher } from './launcher.ts'

export async function serve(shell: Shell, serveFlags: ServeFlags): Promise<void> {
  const { runner, logFile, ...settingFlags } = serveFlags
  const { home } = shell
  const env = withSavedVariables(home, shell.env)
  await fetchThroughProxy(env)
  const given = givenSettings(home, env, settingFlags)
  const settings = Settings.parse(given)
  const stopping = interruption()
  prepareHome(home)
  renewLauncher(home)
  const log = await createLog(settings, logFile && shell.path(logFile))
  await backUpBeforeMigrating(shell, settings, log)
  const flags = anchored(shell, serveFlags)
  const onReady = ({ url, ircPort, pid }: HubAddress) => {
    log.info({ url, ircPort, pid }, 'hub ready')
    shell.printJson({ url, ircPort, pid })
  }
  await runServer({ home, env, given, log, flags, stopping, onReady })
}
