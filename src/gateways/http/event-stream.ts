import { once } from 'node:events'
import type { ServerResponse } from 'node:http'
import type { HttpBindings } from '@hono/node-server'
import { RESPONSE_ALREADY_SENT } from '@hono/node-server/utils/response'
import type { Context } from 'hono'
import type { Caller, Hub } from '../../hub/core/hub.ts'
import { kept } from '../../lib/maps.ts'
import { linkedAbort } from '../../lib/signals.ts'
import { BullpenError } from '../../protocol/core/errors.ts'
import type { HubEvent } from '../../protocol/events.ts'
import type { Settings } from '../../protocol/settings.ts'
import { browserOf } from './browsers.ts'
import type { Metrics } from './metrics.ts'

const KEEP_ALIVE_MS = { least: 100, most: 15_000 }
const HEADERS = { 'content-type': 'text/event-stream', 'cache-control': 'no-cache', 'x-accel-buffering': 'no' }

interface Streaming {
  hub: Hub
  settings: Settings
  metrics: Metrics
  /** Aborts when the gateway stops. */
  draining: AbortSignal
}

interface Reader {
  viewer: Caller
  after: number
  keepAliveMs: number
  /** Fails once a browser's sign-in has run out, which no event announces. */
  signInAgain(): Promise<unknown>
}

export async function streamEvents(context: Context<{ Bindings: HttpBindings }>, around: Streaming, viewer: Caller) {
  // A browser that reconnects repeats its first URL, so the header is the newer of the two.
  const given = context.req.header('last-event-id') ?? context.req.query('after')
  if (given !== undefined && !/^\d{1,15}$/.test(given)) {
    throw new BullpenError('invalid_input', '`after` must be the seq of an event: a whole number.')
  }
  const after = given === undefined ? (await around.hub.call(viewer, 'hub.info', {})).seq : Number(given)
  if (given !== undefined) await around.hub.assertKept(after)
  const wantedMs = Number(context.req.query('keepAliveMs')) || KEEP_ALIVE_MS.most
  const keepAliveMs = Math.min(Math.max(wantedMs, KEEP_ALIVE_MS.least), KEEP_ALIVE_MS.most)
  if (context.req.method === 'HEAD') return context.body(null, 200, HEADERS)
  const signInAgain = async () => browserOf(context, around.hub, around.draining)
  void pump(context.env.outgoing, around, { viewer, after, keepAliveMs, signInAgain })
  return RESPONSE_ALREADY_SENT
}

/** Writes to the socket itself, a page at a time: with a thousand readers, web streams cost more than all the rest. */
async function pump(
  outgoing: ServerResponse,
  { hub, settings, metrics, draining }: Streaming,
  { viewer, after, keepAliveMs, signInAgain }: Reader,
): Promise<void> {
  if (outgoing.destroyed) return
  const over = linkedAbort(draining)
  outgoing.once('close', over.abort)
  outgoing.writeHead(200, HEADERS).write(':\n\n')
  // A hub that has lost its store would look alive and say nothing. Ending the stream sends the reader to another.
  const keepAlive = setInterval(() => {
    if (!hub.seesStore) return over.abort()
    outgoing.write(':\n\n')
    signInAgain().catch(over.abort)
  }, keepAliveMs)
  const dropSlowReader = () => {
    metrics.slowReaders.inc()
    outgoing.destroy()
  }
  metrics.streams.inc()
  try {
    for await (const page of hub.eventPages(viewer, after, over.signal)) {
      if (outgoing.write(bytesOf(page))) continue
      const patience = setTimeout(dropSlowReader, settings.slowReaderSeconds * 1000)
      await once(outgoing, 'drain', { signal: over.signal }).finally(() => clearTimeout(patience))
    }
  } catch {
    // The status line has gone out. The stream just ends, and the client learns why when it reconnects.
  } finally {
    metrics.streams.dec()
    clearInterval(keepAlive)
    over.abort()
    if (outgoing.writableNeedDrain) outgoing.destroy()
    else outgoing.end()
  }
}

/** Readers that keep up are given the same events, and often the same page, so each is encoded once. */
const encoded = new WeakMap<HubEvent | readonly HubEvent[], Buffer>()

function bytesOf(page: readonly HubEvent[]): Buffer {
  return kept(encoded, page, () => Buffer.concat(page.map(frameOf)))
}

function frameOf(event: HubEvent): Buffer {
  return kept(encoded, event, () => Buffer.from(`id: ${event.seq}\ndata: ${JSON.stringify(event)}\n\n`))
}
