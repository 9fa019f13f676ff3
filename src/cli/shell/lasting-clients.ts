import { Client, type Transport } from '../../client/client.ts'
import { httpTransport } from '../../client/http-transport.ts'
import type { Home } from '../../config/home.ts'
import { BullpenError } from '../../protocol/core/errors.ts'
import { readHubAddress } from '../../server/hub-address.ts'
import { hubListOf } from '../../server/own-hub.ts'
import { configuredUrl, connectionOf, type Whereabouts } from './connect.ts'

/** For a program that outlives hubs: its own client, and a way to make one with another credential. */
export async function lastingClients(at: Whereabouts): Promise<{ client: Client; connect(token: string): Client }> {
  const { url, token } = await connectionOf(at)
  const isOwn = !(await configuredUrl(at)) && readHubAddress(at.home) !== undefined
  const connect = (token: string) => new Client(isOwn ? following(at.home, token) : httpTransport({ url, token }))
  return { client: connect(token), connect }
}

/** This home's own hub is looked up for each request: it may come back on another port, or with TLS. */
function following(home: Home, token: string): Transport {
  let last: { start: string; transport: Transport } | undefined
  const current = () => {
    const own = readHubAddress(home)
    if (!own) throw new BullpenError('unreachable', 'The hub is not running.', '`bullpen up` starts it.')
    const start = `${own.url} ${own.pid}`
    if (last?.start !== start)
      last = { start, transport: httpTransport({ url: hubListOf(home, own.url, token), token }) }
    return last.transport
  }
  return {
    call: async (name, input, signal) => current().call(name, input, signal),
    async *events(after, signal) {
      yield* current().events(after, signal)
    },
  }
}
