import type { Context } from 'hono'
import { streamSSE } from 'hono/streaming'
import type { Caller, Hub } from '../../hub/hub.ts'
import { BullpenError } from '../../protocol/errors.ts'

const KEEP_ALIVE_MS = 15_000

export async function streamEvents(context: Context, hub: Hub, viewer: Caller): Promise<Response> {
  // A browser that reconnects repeats its first URL, so the header is the newer of the two.
  const given = context.req.header('last-event-id') ?? context.req.query('after')
  if (given !== undefined && !/^\d{1,15}$/.test(given)) {
    throw new BullpenError('invalid_input', '`after` must be the seq of an event: a whole number.')
  }
  const after = given === undefined ? (await hub.call(viewer, 'hub.info', {})).seq : Number(given)

  return streamSSE(context, async (stream) => {
    const gone = new AbortController()
    stream.onAbort(() => gone.abort())
    const keepAlive = setInterval(() => void stream.write(':\n\n'), KEEP_ALIVE_MS)
    try {
      await stream.write(':\n\n')
      for await (const event of hub.events(viewer, after, gone.signal)) {
        await stream.write(`id: ${event.seq}\ndata: ${JSON.stringify(event)}\n\n`)
      }
    } catch {
      // The status line has gone out. The stream just ends, and the client learns why when it reconnects.
    } finally {
      clearInterval(keepAlive)
    }
  })
}
