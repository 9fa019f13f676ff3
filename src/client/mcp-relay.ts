import { once } from 'node:events'
import { createServer, type IncomingMessage, type ServerResponse } from 'node:http'
import type { AddressInfo } from 'node:net'
import { buffer } from 'node:stream/consumers'
import { pipeline } from 'node:stream/promises'
import { BullpenError, ERROR_STATUS } from '../protocol/core/errors.ts'
import { LIMITS, REQUEST_TOO_LARGE } from '../protocol/core/limits.ts'
import { LONGEST_CALL_MS, verdictOn } from './http-transport.ts'
import type { HubList } from './hub-list.ts'
import { request } from './request.ts'

const PASSED_ON = /^(authorization|accept|content-type|origin|last-event-id|mcp-.*)$/

/**
 * A harness takes one address for the team's tools. This one is on loopback and leads to whichever hub is in use.
 * It holds no credential: the hub judges each request as if it had come directly.
 */
export async function startMcpRelay(hubs: HubList, connectSeconds: number) {
  const server = createServer((incoming, outgoing) => {
    relay(hubs, Math.ceil(connectSeconds * 1000), incoming, outgoing).catch((cause: unknown) => {
      if (outgoing.headersSent) return outgoing.destroy()
      const error = BullpenError.from(cause)
      return outgoing.writeHead(ERROR_STATUS[error.code], { connection: 'close' }).end(JSON.stringify({ error }))
    })
  })
  await once(server.listen(0, '127.0.0.1'), 'listening')
  return {
    url: `http://127.0.0.1:${(server.address() as AddressInfo).port}`,
    close: () => server.close().closeAllConnections(),
  }
}

async function relay(hubs: HubList, connectMs: number, incoming: IncomingMessage, outgoing: ServerResponse) {
  if (incoming.url !== '/mcp') throw new BullpenError('not_found', 'Only /mcp is relayed.')
  const body = await buffer(limited(incoming))
  const gone = new AbortController()
  outgoing.once('close', () => outgoing.writableFinished || gone.abort())
  const headers = Object.fromEntries(Object.entries(incoming.headers).filter(([name]) => PASSED_ON.test(name)))
  const forwarded = { method: incoming.method ?? 'POST', path: 'mcp', headers, body, signal: gone.signal }
  const response = await hubs.inTurn(
    (hub) => request(hub, { ...forwarded, agent: hubs.agentFor(hub), connectMs, silenceMs: LONGEST_CALL_MS }),
    (error) => (gone.signal.aborted ? 'final' : verdictOn(error, false)),
  )
  const { connection: _connection, 'keep-alive': _keepAlive, ...replyHeaders } = response.headers
  await pipeline(response, outgoing.writeHead(response.statusCode ?? 502, replyHeaders))
}

async function* limited(incoming: IncomingMessage): AsyncGenerator<Buffer> {
  let size = 0
  for await (const chunk of incoming.iterator({ destroyOnReturn: false }) as AsyncIterable<Buffer>) {
    size += chunk.length
    if (size > LIMITS.requestBytes) throw new BullpenError('limit_exceeded', REQUEST_TOO_LARGE)
    yield chunk
  }
}
