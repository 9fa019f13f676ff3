import { rmSync } from 'node:fs'
import { userInfo } from 'node:os'
import { Client } from '../client/client.ts'
import type { Env, Home } from '../config/home.ts'
import { readTextFile } from '../config/text-file.ts'
import { type HttpGateway, serveHttp } from '../gateways/http/server.ts'
import { inProcessTransport } from '../gateways/in-process.ts'
import { serveIrc } from '../gateways/irc/server.ts'
import { sendWebhooks } from '../gateways/webhooks/sender.ts'
import { Hub } from '../hub/hub.ts'
import type { Log } from '../lib/log.ts'
import { writePrivateFile } from '../lib/private-file.ts'
import { aborted } from '../lib/signals.ts'
import { hasCode } from '../protocol/core/errors.ts'
import { toName } from '../protocol/core/names.ts'
import { VERSION } from '../protocol/core/version.ts'
import { Settings } from '../protocol/settings.ts'
import { LOCAL_RUNNER } from '../runner/core/runner.ts'
import { openStore } from '../store/open.ts'
import { findProcess } from '../workspace/exec/process-table.ts'
import { type HubAddress, readHubAddress, type ServeFlags } from './hub-address.ts'
import { shrinkWhenIdle } from './idle-memory.ts'
import { startLocalRunner } from './local-runner.ts'
import { rememberAddresses } from './own-hub.ts'

export interface ServerOptions {
  home: Home
  env: Env
  /** The settings that the user gave, without the defaults. */
  given: Partial<Settings>
  log: Log
  flags: ServeFlags
  stopping: AbortSignal
  onReady(ready: Pick<HubAddress, 'url' | 'ircPort' | 'pid'>): void
}

/** Wires a hub, its gateways and its runner together, and runs them until `stopping` aborts. */
export async function runServer({ home, env, given, log, flags, stopping, onReady }: ServerOptions): Promise<void> {
  const { runner = true } = flags
  const settings = Settings.parse(given)
  const undo: (() => unknown)[] = []
  try {
    const store = await openStore(home.store, settings)
    undo.push(() => store.close())
    const hub = await Hub.open({ store, settings, log })
    undo.push(() => hub.close())
    await keepCredential(hub, home.ownerCredential, 'owner', toName(userName(env), 'owner'))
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
      undo.push((await startLocalRunner({ home, env }, { settings, log, hubUrl: http.url, connect }, { token })).stop)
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
      flags,
    }
    // Another hub of a shared store may be what has the port that this one wanted.
    const wanted = Object.assign(new URL(http.url), { port: settings.port }).href
    rememberAddresses(home, store.shared ? [http.url] : [http.url, wanted])
    writePrivateFile(home.hubAddress, JSON.stringify(address))
    undo.push(() => readHubAddress(home)?.pid === process.pid && rmSync(home.hubAddress, { force: true }))
    log.info(ready, 'hub ready')
    onReady(ready)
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

function userName(env: Env): string {
  try {
    return userInfo().username
  } catch {
    // In a container the user may have no entry in the password file.
    return env.USER ?? ''
  }
}
