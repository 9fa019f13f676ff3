import { once, setMaxListeners } from 'node:events'
import { createServer, type RequestListener, type Server, type ServerResponse } from 'node:http'
import { createServer as createTlsServer } from 'node:https'
import type { AddressInfo } from 'node:net'
import { getRequestListener } from '@hono/node-server'
import { pause } from '../../lib/signals.ts'
import { hasCode } from '../../protocol/core/errors.ts'
import type { Settings } from '../../protocol/settings.ts'
import type { Gateway, GatewayContext, RunningGateway } from '../gateway.ts'
import { listen, tlsFor } from '../listening.ts'
import { createApp } from './app.ts'
import { openPageOrigin } from './page-origin.ts'
import { createProver } from './proof.ts'

/** Longer than clients keep an idle connection, so that we never close one as a request sets out on it. */
const KEEP_ALIVE_MS = 120_000
const DRAIN_POLL_MS = 10

export const http: Gateway = {
  start: (context) =>
    serveHttp(context).catch((error: unknown) => {
      const { settings, given, log } = context
      if (given.port !== undefined || !hasCode(error, 'conflict')) throw error
      // Commands find the hub through its home, so any port will do.
      log.warn({ port: settings.port }, 'the default port is taken; using a free one')
      return serveHttp({ ...context, settings: { ...settings, port: 0 } })
    }),
}

async function serveHttp(context: GatewayContext): Promise<RunningGateway> {
  const { settings, log } = context
  const tls = tlsFor(settings)
  const host = reachableAs(settings.host)
  const draining = new AbortController()
  setMaxListeners(0, draining.signal)
  const app = createApp({ ...context, draining: draining.signal, allowedHosts: [host, ...settings.allowedHosts] })
  const respond = getRequestListener(app.fetch)
  const prover = createProver(draining.signal)
  const underWay = new Set<ServerResponse>()
  const listener: RequestListener = (incoming, outgoing) => {
    if (draining.signal.aborted) outgoing.setHeader('connection', 'close')
    if (prover.answer(incoming, outgoing)) return
    underWay.add(outgoing)
    outgoing.once('close', () => underWay.delete(outgoing))
    void respond(incoming, outgoing)
  }
  const server = tls ? createTlsServer(tls, listener) : createServer(listener)
  server.keepAliveTimeout = KEEP_ALIVE_MS
  const { port, page } = await bind(server, settings, !tls && !settings.webKeepSignIn)
  return {
    addresses: {
      url: `${tls ? 'https' : 'http'}://${host}:${port}`,
      publicKey: tls ? undefined : prover.publicKey,
      pageUrl: page?.url,
    },
    /** Takes no more connections, ends event streams, and lets requests under way finish for `drainSeconds`. */
    async close() {
      page?.close()
      const closed = once(server.close(), 'close')
      draining.abort()
      for (const outgoing of underWay) if (!outgoing.headersSent) outgoing.setHeader('connection', 'close')
      const deadlineMs = performance.now() + settings.drainSeconds * 1000
      while (underWay.size > 0 && performance.now() < deadlineMs) await pause(DRAIN_POLL_MS)
      if (underWay.size > 0) log.warn({ requests: underWay.size }, 'cut off requests that did not finish in time')
      server.closeAllConnections()
      await closed
    },
  }
}

async function bind(server: Server, settings: Settings, withPageOrigin: boolean) {
  for (;;) {
    const port = await listen(server, settings.host, settings.port)
    const { address } = server.address() as AddressInfo
    try {
      return { port, page: withPageOrigin ? await openPageOrigin(server, address, port) : undefined }
    } catch (error) {
      server.close().closeAllConnections()
      // A free port is only known to be free on one address.
      if (settings.port !== 0) throw error
    }
  }
}

/** How this machine reaches a listener on that address. */
function reachableAs(host: string): string {
  if (host === '0.0.0.0' || host === '::') return '127.0.0.1'
  return host.includes(':') ? `[${host}]` : host
}
