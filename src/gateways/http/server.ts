import { once } from 'node:events'
import { createServer } from 'node:http'
import { createServer as createTlsServer } from 'node:https'
import { getRequestListener } from '@hono/node-server'
import type { Hub } from '../../hub/hub.ts'
import type { Log } from '../../protocol/log.ts'
import type { Settings } from '../../protocol/settings.ts'
import { listen, tlsFor } from '../listening.ts'
import { createApp } from './app.ts'

export interface HttpGateway {
  url: string
  close(): Promise<void>
}

/** Longer than clients keep an idle connection, so that we never close one as a request sets out on it. */
const KEEP_ALIVE_MS = 120_000

export async function serveHttp(hub: Hub, settings: Settings, log: Log): Promise<HttpGateway> {
  const tls = tlsFor(settings)
  const host = reachableAs(settings.host)
  const listener = getRequestListener(createApp(hub, [host, ...settings.allowedHosts], log).fetch)
  const server = tls ? createTlsServer(tls, listener) : createServer(listener)
  server.keepAliveTimeout = KEEP_ALIVE_MS
  const port = await listen(server, settings.host, settings.port)
  return {
    url: `${tls ? 'https' : 'http'}://${host}:${port}`,
    async close() {
      const closed = once(server.close(), 'close')
      server.closeAllConnections()
      await closed
    },
  }
}

/** How this machine reaches a listener on that address. */
function reachableAs(host: string): string {
  if (host === '0.0.0.0' || host === '::') return '127.0.0.1'
  return host.includes(':') ? `[${host}]` : host
}
