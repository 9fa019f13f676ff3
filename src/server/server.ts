import { rmSync } from 'node:fs'
import { userInfo } from 'node:os'
import { Client } from '../client/client.ts'
import type { Env, Home } from '../config/home.ts'
import { readTextFile } from '../config/text-file.ts'
import type { Addresses, RunningGateway } from '../gateways/gateway.ts'
import { inProcessTransport } from '../gateways/in-process.ts'
import { GATEWAYS } from '../gateways/index.ts'
import { Hub } from '../hub/core/hub.ts'
import { FEATURES } from '../hub/features.ts'
import type { Log } from '../lib/log.ts'
import { orUndefined } from '../lib/or-undefined.ts'
import { writePrivateFile } from '../lib/private-file.ts'
import { aborted } from '../lib/signals.ts'
import { toName } from '../protocol/core/names.ts'
import { VERSION } from '../protocol/core/version.ts'
import { Settings } from '../protocol/settings.ts'
import { LOCAL_RUNNER } from '../runner/core/runner.ts'
import { openStore } from '../store/open.ts'
import { findProcess } from '../workspace/exec/process-table.ts'
import { type HubAddress, portOf, readHubAddress, type ServeFlags } from './hub-address.ts'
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
  onReady(address: HubAddress): void
}

/** Wires a hub, its gateways and its runner together, and runs them until `stopping` aborts. */
export async function runServer({ home, env, given, log, flags, stopping, onReady }: ServerOptions): Promise<void> {
  const { runner = true } = flags
  const settings = Settings.parse(given)
  const undo: (() => unknown)[] = []
  try {
    const store = await openStore(home.store, settings)
    undo.push(() => store.close())
    const hub = await Hub.open({ store, settings, features: FEATURES, log })
    undo.push(() => hub.close())
    await keepCredential(hub, home.ownerCredential, 'owner', toName(userName(env), 'owner'))
    // On a shared store each home's runner is a member of its own, so none is made that will not be used.
    const hasRunner = runner || !store.shared
    const token = hasRunner ? await keepCredential(hub, home.runnerCredential, 'runner', LOCAL_RUNNER) : undefined

    const gateways: RunningGateway[] = []
    // Closing the hub ends the calls that are only waiting, which would otherwise use up the time to drain.
    undo.push(() => Promise.all([...gateways.map((gateway) => gateway.close()), hub.close()]))
    const addresses: Addresses = { url: '', ircPort: null }
    const context = {
      hub,
      settings,
      given,
      log,
      addresses,
      endpoints: GATEWAYS.flatMap(({ endpoint }) => endpoint ?? []),
    }
    for (const gateway of GATEWAYS) {
      const running = await gateway.start?.(context)
      if (running) gateways.push(running)
      Object.assign(addresses, running?.addresses)
    }
    const { url } = addresses

    if (runner && token) {
      const connect = (token: string) => new Client(inProcessTransport(hub, token))
      undo.push((await startLocalRunner({ home, env }, { settings, log, hubUrl: url, connect }, { token })).stop)
    }

    const startedAt = (await findProcess(process.pid))?.startedAt ?? ''
    const address: HubAddress = { ...addresses, pid: process.pid, startedAt, version: VERSION, flags }
    // Another hub of a shared store may be what has the port that this one wanted.
    const wanted = Object.assign(new URL(url), { port: settings.port }).href
    // Hubs that share a store have the same settings, so these are their names too. A certificate proves each.
    const named = settings.allowedHosts.flatMap((name) => [`https://${name}`, `https://${name}:${portOf(url)}`])
    rememberAddresses(home, [url, ...(store.shared ? [] : [wanted]), ...named.filter((one) => URL.canParse(one))])
    writePrivateFile(home.hubAddress, JSON.stringify(address))
    undo.push(() => readHubAddress(home)?.pid === process.pid && rmSync(home.hubAddress, { force: true }))
    onReady(address)
    shrinkWhenIdle()
    await aborted(stopping)
    log.info({}, 'hub draining')
  } finally {
    for (const step of undo.reverse()) await step()
  }
}

async function keepCredential(hub: Hub, file: string, role: 'owner' | 'runner', name: string): Promise<string> {
  const onFile = readTextFile(file)?.trim()
  const token = await hub.localCredential({ role, name, token: onFile })
  if (token !== onFile) writePrivateFile(file, `${token}\n`)
  return token
}

function userName(env: Env): string {
  // In a container the user may have no entry in the password file.
  return orUndefined(() => userInfo().username) ?? env.USER ?? ''
}
