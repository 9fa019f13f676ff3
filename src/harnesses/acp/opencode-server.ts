import { randomUUID } from 'node:crypto'
import { once } from 'node:events'
import { type AddressInfo, createServer } from 'node:net'
import { z } from 'zod'
import { JsonLines } from '../json-lines.ts'
import type { SideChannel } from './preset.ts'

const IS_LIMIT = /quota|limit|too many requests|exhausted|\b429\b/i

const Session = z.object({
  cost: z.number(),
  model: z.object({ providerID: z.string(), id: z.string() }).nullish(),
  tokens: z.object({
    input: z.number(),
    output: z.number(),
    reasoning: z.number(),
    cache: z.object({ read: z.number(), write: z.number() }),
  }),
})
const Retry = z.object({ type: z.literal('retry'), message: z.string(), next: z.number() })

interface Server {
  args: string[]
  env: Record<string, string>
  sideChannel: SideChannel
  /** The `shell` setting, once every source of settings has had its say. */
  shell(): Promise<string | undefined>
}

/**
 * `opencode acp` also serves HTTP on loopback, by default to anyone. This gives that server a password, and asks it what
 * ACP leaves out: the tokens of every model call but a turn's last, and that it is waiting for a rate limit to end.
 */
export async function opencodeServer(cwd: string): Promise<Server> {
  const port = await freePort()
  const password = randomUUID()
  const headers = { Authorization: `Basic ${btoa(`opencode:${password}`)}` }
  const get = (path: string): Promise<unknown> =>
    fetch(`http://127.0.0.1:${port}${path}?directory=${encodeURIComponent(cwd)}`, {
      headers,
      signal: AbortSignal.timeout(JsonLines.patienceMs),
    })
      .then((response) => response.json())
      .catch(() => undefined)

  return {
    args: ['--hostname=127.0.0.1', `--port=${port}`],
    env: { OPENCODE_SERVER_USERNAME: 'opencode', OPENCODE_SERVER_PASSWORD: password },
    shell: async () => z.object({ shell: z.string() }).safeParse(await get('/config')).data?.shell,
    sideChannel: {
      async totals(sessionId) {
        const session = Session.safeParse(await get(`/session/${sessionId}`)).data
        if (!session) return undefined
        const { tokens, cost, model } = session
        const usage = {
          inputTokens: tokens.input,
          outputTokens: tokens.output + tokens.reasoning,
          cacheReadTokens: tokens.cache.read,
          cacheWriteTokens: tokens.cache.write,
          costUsd: cost,
        }
        return { usage, model: model ? `${model.providerID}/${model.id}` : null }
      },

      async rateLimit(sessionId) {
        const retry = z.object({ [sessionId]: Retry }).safeParse(await get('/session/status')).data?.[sessionId]
        return retry && IS_LIMIT.test(retry.message)
          ? { message: retry.message, untilMs: Math.round(retry.next) }
          : undefined
      },
    },
  }
}

async function freePort(): Promise<number> {
  const server = createServer()
  await once(server.listen(0, '127.0.0.1'), 'listening')
  const { port } = server.address() as AddressInfo
  await once(server.close(), 'close')
  return port
}
