import { expect, onTestFinished } from 'vitest'
import { freePort, startCluster } from './postgres.ts'
import { startProxy } from './proxy.ts'
import { freshMachine } from './team.ts'

/** Short enough that a run meets every timeout, and in the proportions of the defaults. */
const TIMEOUTS = {
  BULLPEN_LEASE_SECONDS: '6',
  BULLPEN_DATABASE_TIMEOUT_SECONDS: '2',
  BULLPEN_DUTY_LEASE_SECONDS: '3',
  BULLPEN_HUB_SILENCE_SECONDS: '2',
  BULLPEN_STOP_GRACE_SECONDS: '0.3',
  BULLPEN_DRAIN_SECONDS: '1',
}

async function proxyTo(url: string) {
  const proxy = await startProxy(url)
  onTestFinished(proxy.close)
  return proxy
}

/** Runs a command as a supervisor would: one that cannot reach what it needs yet is started again. */
async function supervised(machine: Awaited<ReturnType<typeof freshMachine>>, args: string[]) {
  let running: Awaited<ReturnType<typeof machine.start>>
  async function start() {
    const attempt = async () => {
      running = await machine.start(args)
      return running.error
    }
    await expect.poll(attempt, { timeout: 90_000 }).toBeUndefined()
  }
  await start()
  return { ...machine, start, kill: () => running.stop('SIGKILL'), log: () => running.log() }
}

/** PostgreSQL, two hubs and two runners, each in a home of its own, with a proxy on every link. */
export async function startFleet() {
  const cluster = await startCluster()
  onTestFinished(cluster.remove)
  const hubs = await Promise.all(
    [1, 2].map(async () => {
      const back = await proxyTo(cluster.url)
      const port = await freePort()
      const machine = await freshMachine({ ...TIMEOUTS, BULLPEN_DATABASE_URL: back.url, BULLPEN_PORT: `${port}` })
      const hub = await supervised(machine, ['serve', '--json', '--no-runner'])
      const url = `http://127.0.0.1:${port}`
      return { ...hub, url, back, front: await proxyTo(url) }
    }),
  )
  const owner = hubs[0].owner(hubs[0].url)
  /** Even numbers prefer the first hub, and odd ones the second. */
  const urlsFor = (number: number) => (number % 2 ? hubs.toReversed() : hubs).map(({ front }) => front.url)
  const runners = await Promise.all(
    ['east', 'west'].map(async (name, number) => {
      const { token } = await owner.call('runners.add', { name })
      const machine = await freshMachine({ ...TIMEOUTS, BULLPEN_URL: urlsFor(number).join(), BULLPEN_TOKEN: token })
      return { name, ...(await supervised(machine, ['runner', '--json', '--name', name])) }
    }),
  )
  return { cluster, hubs, runners, owner, urlsFor }
}
