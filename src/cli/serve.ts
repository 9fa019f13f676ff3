import { rmSync } from 'node:fs'
import { userInfo } from 'node:os'
import { Client } from '../client/client.ts'
import { prepareHome } from '../config/home.ts'
import { type Flags, givenSettings } from '../config/settings.ts'
import { readTextFile, writePrivateFile } from '../config/text-file.ts'
import { type HttpGateway, serveHttp } from '../gateways/http/server.ts'
import { inProcessTransport } from '../gateways/in-process.ts'
import { serveIrc } from '../gateways/irc/server.ts'
import { sendWebhooks } from '../gateways/webhooks/sender.ts'
import { Hub } from '../hub/hub.ts'
import type { Log } from '../lib/log.ts'
import { aborted } from '../lib/signals.ts'
import { hasCode } from '../protocol/core/errors.ts'
import { toName } from '../protocol/core/names.ts'
import { VERSION } from '../protocol/core/version.ts'
import { Settings } from '../protocol/settings.ts'
import { LOCAL_RUNNER } from '../runner/runner.ts'
import { openStore } from '../store/open.ts'
import { findProcess } from '../workspace/process-table.ts'
import { anchored } from './background.ts'
import { compileEarly } from './early-compile.ts'
import { type HubAddress, readHubAddress } from './hub-address.ts'
import { shrinkWhenIdle } from './idle-memory.ts'
import { interruption } from './input.ts'
import { startLocalRunner } from './local-runner.ts'
import { createLog } from './log.ts'
import { rememberAddresses } from './own-hub.ts'
import type { Shell } from './shell.ts'
import { renewLauncher } from './upgrade/launcher.ts'
import { backUpBeforeMigrating } from './upgrade/safety-copy.ts'

export interface ServeFlags extends Flags {
  runner?: boolean
  logFile?: string
}

/** Wires a hub, its gateways and its runner together, and runs them until a signal comes. */
export async function serve(shell: Shell, serveFlags: ServeFlags): Promise<void> {
  const { runner = true, logFile, ...flags } = serveFlags
  const { home, env } = shell
  const given = givenSettings(home, env, flags)
  const settings = Settings.parse(given)
  const stopping = interruption()
  const undo: (() => unknown)[] = []
  prepareHome(home)
  renewLauncher(home)
  const log = await createLog(settings, logFile && shell.path(logFile))

  try {
    await backUpBeforeMigrating(shell, settings, log)
    const store = await openStore(home.store, settings)
    undo.push(() => store.close())
    const hub = await Hub.open({ store, settings, log })
    undo.push(() => hub.close())
    await keepCredential(hub, home.ownerCredential, 'owner', toName(userName(shell), 'owner'))
    // On a shared store each home's runner is a member of its own, so none is made that will not be used.
    const hasRunner = runner || !store.shared
    const token = hasRunner ? await keepCredential(hub, home.runnerCredential, 'runner', LOCAL_RUNNER) : undefined

    const http = await serveHttp(hub, settings, log).catch((error: unknown) => {
      if (given.port !== undefined) throw error
      return onAnotherPort(hub, settings, log, error)
    })
    // Closing the hub ends the calls that are only waiting, which would otherwise use up the time to drain.
    undo.push(() => Promise.all([http.close(), hub.close()]))

    const irc = await serveIrc(hub, settings, log).catch((error: unknown) => {
      if (given.ircPort !== undefined || !hasCode(error, 'conflict')) throw error
      log.warn(
        { port: settings.ircPort },
        'the default IRC port is taken, so there is no IRC; --irc-port gives another',
      )
    })
    undo.push(() => irc?.close())
    undo.push(sendWebhooks(hub, settings, log).close)

    if (runner && token) {
      const connect = (token: string) => new Client(inProcessTransport(hub, token))
      undo.push((await startLocalRunner(shell, { settings, log, hubUrl: http.url, connect }, { token })).stop)
    }

    const ready = { url: http.url, ircPort: irc?.port ?? null, pid: process.pid }
    const startedAt = (await findProcess(process.pid))?.startedAt ?? ''
    const { publicKey, pageUrl } = http
    const address: HubAddress = {
      ...ready,
      publicKey,
      pageUrl,
      startedAt,
      version: VERSION,
      flags: anchored(shell, serveFlags),
    }
    // Another hub of a shared store may be what has the port that this one wanted.
    const wanted = Object.assign(new URL(http.url), { port: settings.port }).href
    rememberAddresses(home, store.shared ? [http.url] : [http.url, wanted])
    writePrivateFile(home.hubAddress, JSON.stringify(address))
    undo.push(() => readHubAddress(home)?.pid === process.pid && rmSync(home.hubAddress, { force: true }))
    log.info(ready, 'hub ready')
    shell.printJson(ready)
    compileEarly()
    shrinkWhenIdle()
    await aborted(stopping)
    log.info({}, 'hub draining')
  } finally {
    for (const step of undo.reverse()) await step()
  }
}

/** Commands find the hub through its home, so a default port that is taken need not stop it. */
function onAnotherPort(hub: Hub, settings: Settings, log: Log, error: unknown): Promise<HttpGateway> {
  if (!hasCode(error, 'conflict')) throw error
  log.warn({ port: settings.port }, 'the default port is taken; using a free one')
  return serveHttp(hub, { ...settings, port: 0 }, log)
}

async function keepCredential(hub: Hub, file: string, role: 'owner' | 'runner', name: string): Promise<string> {
  const onFile = readTextFile(file)?.trim()
  const token = await hub.localCredential({ role, name, token: onFile })
  if (token !== onFile) writePrivateFile(file, `${token}\n`)
  return token
}

function userName({ env }: Shell): string {
  try {
    return userInfo().username
  } catch {
    // In a container the user may have no entry in the password file.
    return env.USER ?? ''
  }
}
