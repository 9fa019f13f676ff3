import { onTestFinished } from 'vitest'
import { Client } from '../../src/client/client.ts'
import { http } from '../../src/gateways/http/index.ts'
import { inProcessTransport } from '../../src/gateways/in-process.ts'
import { mcp } from '../../src/gateways/mcp/index.ts'
import { Hub } from '../../src/hub/core/hub.ts'
import { FEATURES } from '../../src/hub/features.ts'
import { Settings } from '../../src/protocol/settings.ts'
import { newStorePlace, openAt } from './stores.ts'

export const quiet = { info() {}, warn() {}, error: (fields, message) => console.error(message, fields) }

/**
 * A real hub on a real database, in this process, with a clock that the test moves. Its owner is alice.
 * `place` is a SQLite file or a PostgreSQL URL; by default a new store of the kind that the test's project is for.
 */
export async function startHub(given = {}, place: string | undefined = undefined, features = FEATURES) {
  const path = place ?? (await newStorePlace())
  let now = Date.parse('2027-01-04T09:00:00Z')
  const settings = Settings.parse({ port: 0, ...given })
  const store = await openAt(path, { now: () => now })
  const hub = await Hub.open({ store, settings, features, log: quiet })
  // A test that moves the clock also says when to sweep, or the hub's own timer would lapse a lease between two of its steps.
  const sweep = hub.sweep.bind(hub)
  let sweepsByItself = true
  hub.sweep = async () => (sweepsByItself ? sweep() : undefined)
  let closed
  const close = () => {
    closed ??= hub.close().then(() => store.close())
    return closed
  }
  onTestFinished(close)

  const as = (token: string) => memberOf(new Client(inProcessTransport(hub, token)), token)
  const alice = as(await hub.localCredential({ role: 'owner', name: 'alice', token: undefined }))
  const add = async (name: string, kind = 'agent') => as((await alice.call('members.create', { name, kind })).token)

  /** Takes the agent's lease as a host would, and gives its session. */
  async function host(name: string, hostName = `host of ${name}`) {
    const { id: hostId } = await alice.call('hosts.register', { name: hostName })
    const session = as((await alice.call('hosts.take', { hostId, member: name })).token)
    return { ...session, ...turnsOf(session), hostId, heartbeat: () => alice.call('hosts.heartbeat', { hostId }) }
  }

  return {
    hub,
    store,
    path,
    settings,
    alice,
    as,
    add,
    host,
    close,
    sweep,
    hosted: (name: string) => add(name).then(() => host(name)),
    advance(seconds: number, { unattended = false } = {}) {
      sweepsByItself = unattended
      now += seconds * 1000
    },
    async listen(overrides = {}) {
      const given = { ...settings, ...overrides }
      const gateway = await http.start({
        hub,
        settings: given,
        given,
        log: quiet,
        endpoints: [mcp.endpoint],
        addresses: { url: '', ircPort: null },
      })
      let done
      const stop = () => {
        done ??= gateway.close()
        return done
      }
      onTestFinished(stop)
      return { url: gateway.addresses.url, pageUrl: gateway.addresses.pageUrl, close: stop }
    },
  }
}

export function memberOf(client: Client, token: string) {
  const call = client.call.bind(client)
  return {
    client,
    token,
    call,
    send: (to, text, more = {}) => call('messages.send', { to, text, ...more }),
    read: (from, more = {}) => call('messages.list', { in: from, peek: true, limit: 1000, ...more }),
    inbox: () => call('inbox.list', {}),
    deliveries: (message: { id: string }) => call('deliveries.list', { message: message.id }),
  }
}

function turnsOf({ call }: ReturnType<typeof memberOf>) {
  /** Claims a turn and reports that the harness took it in. */
  async function wake() {
    const claimed = await call('turns.claim', {})
    const turnId = claimed.turn?.id
    if (turnId) await call('turns.seen', { turnId, deliveryIds: claimed.deliveries.map(({ id }) => id) })
    const finish = (outcome, more = false) => call('turns.finish', { turnId, outcome, more })
    return {
      ...claimed,
      texts: claimed.deliveries.map(({ message }) => message.text),
      say: (text: string, more = false) => finish({ kind: 'completed', text }, more),
      fail: (error: string) => finish({ kind: 'failed', error }),
    }
  }
  return { wake, answer: async (text: string) => (await wake()).say(text) }
}

export const texts = (messages: { text: string }[]) => messages.map(({ text }) => text)
export const woken = (sent: { deliveries: { member: string }[] }) => sent.deliveries.map(({ member }) => member)
