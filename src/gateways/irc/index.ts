import { createServer, type Socket } from 'node:net'
import { createServer as createTlsServer } from 'node:tls'
import type { Hub } from '../../hub/core/hub.ts'
import type { Log } from '../../lib/log.ts'
import { BullpenError, hasCode } from '../../protocol/core/errors.ts'
import type { Settings } from '../../protocol/settings.ts'
import type { Gateway, RunningGateway } from '../gateway.ts'
import { isLoopback, listen, tlsFor } from '../listening.ts'
import { handleNext } from './commands/index.ts'
import { IrcServer } from './server.ts'

export const irc: Gateway = {
  start: ({ addresses, hub, settings, given, log }) =>
    serveIrc(hub, settings, log, addresses.pageUrl ?? addresses.url).catch((error: unknown) => {
      if (given.ircPort !== undefined || !hasCode(error, 'conflict')) throw error
      log.warn(
        { port: settings.ircPort },
        'the default IRC port is taken, so there is no IRC; --irc-port gives another',
      )
      return undefined
    }),
}

export async function serveIrc(hub: Hub, settings: Settings, log: Log, pageUrl?: string): Promise<RunningGateway> {
  if (settings.ircGuests && (!isLoopback(settings.host) || settings.behindProxy)) {
    throw new BullpenError('invalid_settings', 'IRC guests are admitted on loopback only, and not behind a proxy.')
  }
  const tls = tlsFor(settings)
  const server = new IrcServer(hub, settings, log, handleNext)
  server.roster.pageUrl = pageUrl
  // Half open, so that a client which sends its lines and closes its end still gets its replies.
  const options = { allowHalfOpen: true, handshakeTimeout: settings.ircRegisterSeconds * 1000 }
  const accept = (socket: Socket) => void started.then(() => server.accept(socket))
  const listener = tls ? createTlsServer({ ...tls, ...options }, accept) : createServer(options, accept)
  listener.on('connection', (socket: Socket) => socket.on('error', () => undefined))
  listener.on('tlsClientError', (_error, socket: Socket) => socket.destroy())

  const port = await listen(listener, settings.host, settings.ircPort)
  const started = server.start(port)
  await started
  return {
    addresses: { ircPort: port },
    async close() {
      listener.close()
      await server.stop()
    },
  }
}
