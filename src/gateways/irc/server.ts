import { createServer, type Socket } from 'node:net'
import { createServer as createTlsServer } from 'node:tls'
import type { Hub } from '../../hub/hub.ts'
import type { Log } from '../../lib/log.ts'
import { BullpenError } from '../../protocol/core/errors.ts'
import type { Settings } from '../../protocol/settings.ts'
import { isLoopback } from '../http/origin-checks.ts'
import { listen, tlsFor } from '../listening.ts'
import { Gateway } from './gateway.ts'

export interface IrcGateway {
  port: number
  close(): Promise<void>
}

export async function serveIrc(hub: Hub, settings: Settings, log: Log): Promise<IrcGateway> {
  if (settings.ircGuests && (!isLoopback(settings.host) || settings.behindProxy)) {
    throw new BullpenError('invalid_settings', 'IRC guests are admitted on loopback only, and not behind a proxy.')
  }
  const tls = tlsFor(settings)
  const gateway = new Gateway(hub, settings, log)
  // Half open, so that a client which sends its lines and closes its end still gets its replies.
  const options = { allowHalfOpen: true, handshakeTimeout: settings.ircRegisterSeconds * 1000 }
  const accept = (socket: Socket) => void started.then(() => gateway.accept(socket))
  const server = tls ? createTlsServer({ ...tls, ...options }, accept) : createServer(options, accept)
  server.on('connection', (socket: Socket) => socket.on('error', () => undefined))
  server.on('tlsClientError', (_error, socket: Socket) => socket.destroy())

  const port = await listen(server, settings.host, settings.ircPort)
  const started = gateway.start(port)
  await started
  return {
    port,
    async close() {
      server.close()
      await gateway.stop()
    },
  }
}
