import type { Context } from 'hono'
import { stream } from 'hono/streaming'
import type { Caller, Hub } from '../../hub/core/hub.ts'

/** Whatever it holds, no browser shows it or runs it. */
export async function serveAttachment(context: Context, hub: Hub, caller: Caller): Promise<Response> {
  const read = (part: number) => hub.call(caller, 'attachments.read', { id: context.req.param('id'), part })
  let last = await read(0)
  context.header('content-type', 'application/octet-stream')
  context.header(
    'content-disposition',
    `attachment; filename*=UTF-8''${encodeURIComponent(last.name).replaceAll("'", '%27')}`,
  )
  context.header('content-security-policy', "default-src 'none'; sandbox")
  context.header('x-content-type-options', 'nosniff')
  context.header('cache-control', 'no-store')
  return stream(context, async (body) => {
    for (;;) {
      await body.write(Buffer.from(last.base64, 'base64'))
      if (last.next === null || body.aborted) return
      last = await read(last.next)
    }
  })
}
