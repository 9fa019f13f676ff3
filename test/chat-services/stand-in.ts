import { once } from 'node:events'
import { createServer } from 'node:http'
import { buffer } from 'node:stream/consumers'
import { onTestFinished } from 'vitest'

/** What a chat service shows, in words that fit both. */
export interface Shown {
  chat: string
  id: string
  author?: string
  text: string
  parent?: string
  buttons: { label: string; value: string }[]
  file?: { name: string; content: string }
  /** All that the bot sent for it. */
  raw: string
}

/** A server on loopback. `trouble` can make it refuse a call for a rate limit, or take it and answer late or never. */
export async function serve(answer: (path: string, request: Request) => Promise<Response>, limited: () => Response) {
  const trouble: { limit?: RegExp; swallow?: RegExp; answerAfter?: Promise<unknown> } = {}
  const server = createServer(async (incoming, outgoing) => {
    const body = await buffer(incoming)
    const { method, headers, url: path } = incoming
    const request = new Request(`http://127.0.0.1${path}`, {
      method,
      headers,
      body: method === 'GET' ? undefined : body,
    })
    const [isLimited, isSwallowed] = [trouble.limit?.test(path), trouble.swallow?.test(path)]
    if (isLimited) trouble.limit = undefined
    if (isSwallowed) trouble.swallow = undefined
    const response = isLimited ? limited() : await answer(path.split('?')[0], request)
    await trouble.answerAfter
    if (!isSwallowed)
      outgoing
        .writeHead(response.status, Object.fromEntries(response.headers))
        .end(Buffer.from(await response.arrayBuffer()))
  })
  await once(server.listen(0, '127.0.0.1'), 'listening')
  onTestFinished(() => void server.close().closeAllConnections())
  return { server, trouble, url: `http://127.0.0.1:${server.address().port}` }
}
