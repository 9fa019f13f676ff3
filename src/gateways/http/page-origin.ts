import { randomBytes } from 'node:crypto'
import type { Server as HttpServer } from 'node:http'
import { createServer } from 'node:net'
import { hasCode } from '../../protocol/core/errors.ts'
import { listen } from '../listening.ts'

// Whoever has held the hub's port may have left a service worker, a cached page or an open tab on its origin, and those
// would be handed the next sign-in. So each start of the hub has an origin of its own, which nobody could have guessed.

const OTHER_LOOPBACK: Record<string, string> = { '127.0.0.1': '::1', '::1': '127.0.0.1' }

export interface PageOrigin {
  url: string
  close(): void
}

/**
 * Browsers take any name under `.localhost` to both loopback addresses, so the hub has to hold its port on both.
 * Fails with a `conflict` if something else has the other one.
 */
export async function openPageOrigin(
  server: HttpServer,
  address: string,
  port: number,
): Promise<PageOrigin | undefined> {
  const other = OTHER_LOOPBACK[address]
  if (!other) return undefined
  const twin = createServer({ allowHalfOpen: true, noDelay: true }, (socket) => server.emit('connection', socket))
  await listen(twin, other, port).catch((error: unknown) => {
    // On a machine that lacks the other address, nobody else can listen there either.
    if (hasCode(error, 'conflict')) throw error
  })
  return { url: `http://bullpen-${randomBytes(6).toString('hex')}.localhost:${port}`, close: () => void twin.close() }
}
