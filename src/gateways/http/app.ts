import type { HttpBindings } from '@hono/node-server'
import { type Context, Hono } from 'hono'
import type { Caller, Hub } from '../../hub/hub.ts'
import type { Log } from '../../lib/log.ts'
import { BullpenError, ERROR_STATUS } from '../../protocol/core/errors.ts'
import { LIMITS, REQUEST_TOO_LARGE } from '../../protocol/core/limits.ts'
import { suggest } from '../../protocol/core/names.ts'
import { VERSION } from '../../protocol/core/version.ts'
import { SIGN_IN_PATH } from '../../protocol/features/browsers/browser.ts'
import { isOperation, operations } from '../../protocol/operations.ts'
import { browserOf, forgetBrowser, signIn } from './browsers.ts'
import { type Streaming, streamEvents } from './event-stream.ts'
import { createMetrics } from './metrics.ts'
import { openApiDocument } from './openapi.ts'
import { assertOwnOrigin } from './origin-checks.ts'
import { serveAsset, servePage } from './page.ts'
import { rateLimit } from './rate-limit.ts'

export interface AppOptions extends Omit<Streaming, 'metrics'> {
  allowedHosts: string[]
  log: Log
}

export function createApp({ hub, settings, draining, allowedHosts, log }: AppOptions) {
  const app = new Hono<{ Bindings: HttpBindings }>()
  const metrics = createMetrics(hub)
  const admit = rateLimit(settings)
  const admitted = async (context: Context) => {
    const caller = await callerOf(context, hub, draining)
    admit(caller)
    return caller
  }

  // A load balancer asks by address rather than by name, so this comes before the check of the Host.
  app.get('/healthz', (context) => {
    const status = draining.aborted ? 'draining' : hub.seesStore ? 'ok' : 'no-store'
    return context.json({ status, version: VERSION }, status === 'ok' ? 200 : 503)
  })

  app.use(async (context, next) => {
    assertOwnOrigin(context.req.header('host'), context.req.header('origin'), allowedHosts)
    await next()
  })

  app.get('/', servePage)
  app.get('/assets/:name', serveAsset)
  app.get('/openapi.json', (context) => context.json(openApiDocument()))
  app.get('/v1/events', async (context) =>
    streamEvents(context, { hub, settings, metrics, draining }, await admitted(context)),
  )

  app.get('/metrics', async (context) => {
    const caller = settings.publicMetrics ? undefined : await admitted(context)
    if (caller && !operations['hub.stats'].callers.includes(caller.role))
      throw new BullpenError('forbidden', `A ${caller.role} cannot read /metrics.`)
    return context.body(await metrics.render(), 200, { 'content-type': metrics.contentType })
  })

  app.post('/v1/invites.redeem', async (context) =>
    context.json(await metrics.measure('invites.redeem', async () => hub.redeem(await bodyOf(context)))),
  )

  app.post(SIGN_IN_PATH, (context) =>
    metrics.measure('browsers.signIn', async () => signIn(context, hub, settings, await bodyOf(context))),
  )

  app.post('/v1/:name', (context) => {
    const name = context.req.param('name')
    return metrics.measure(isOperation(name) ? name : 'unknown', async () => {
      const caller = await admitted(context)
      if (!isOperation(name)) {
        throw new BullpenError('not_found', `No operation named "${name}".`, suggest(name, Object.keys(operations)))
      }
      const result: object = await hub.call(caller, name, await bodyOf(context), context.req.raw.signal)
      if (name === 'credentials.revoke' || name === 'browsers.signOut') forgetBrowser(context)
      return context.json(result)
    })
  })

  app.all('/mcp', (context) =>
    metrics.measure('mcp', async () => {
      const caller = await admitted(context)
      // The MCP SDK is large, and a hub without agents never needs it.
      const { handleMcp } = await import('../mcp/server.ts')
      return handleMcp(hub, caller, context.req.raw, context.req.method === 'POST' ? await bodyOf(context) : undefined)
    }),
  )

  app.notFound(({ req }) => {
    const hint = 'Operations are POST /v1/<operation>; /openapi.json lists them.'
    throw new BullpenError('not_found', `Nothing answers ${req.method} ${req.path}.`, hint)
  })

  app.onError((cause, context) => {
    if (!(cause instanceof BullpenError)) log.error({ err: cause, path: context.req.path }, 'request failed')
    const error = BullpenError.from(cause)
    if (error.code === 'unauthorized') context.header('www-authenticate', 'Bearer')
    if (error.code === 'rate_limited') context.header('retry-after', '1')
    return context.json({ error: error.toJSON() }, ERROR_STATUS[error.code])
  })
  return app
}

function callerOf(context: Context, hub: Hub, draining: AbortSignal): Promise<Caller> {
  const token = /^Bearer +(\S+)$/i.exec(context.req.header('authorization') ?? '')?.[1]
  const caller = token ? hub.authenticate(token) : browserOf(context, hub, draining)
  if (caller) return caller
  throw new BullpenError('unauthorized', 'This needs a credential.', 'Send it as "Authorization: Bearer TOKEN".')
}

async function bodyOf({ req }: Context): Promise<unknown> {
  const bytes = await readLimited(req.raw)
  try {
    const text = new TextDecoder('utf-8', { fatal: true }).decode(bytes)
    return text.trim() === '' ? {} : JSON.parse(text)
  } catch (error) {
    const fault = error instanceof SyntaxError ? `JSON: ${error.message}` : 'UTF-8'
    throw new BullpenError('invalid_input', `The request's body is not valid ${fault}.`)
  }
}

async function readLimited(request: Request): Promise<Uint8Array> {
  const declared = request.headers.get('content-length')
  if (Number(declared) > LIMITS.requestBytes) throw new BullpenError('limit_exceeded', REQUEST_TOO_LARGE)
  if (declared !== null) return new Uint8Array(await request.arrayBuffer())

  const chunks: Uint8Array[] = []
  let size = 0
  for await (const chunk of request.body?.values({ preventCancel: true }) ?? []) {
    size += chunk.length
    if (size > LIMITS.requestBytes) throw new BullpenError('limit_exceeded', REQUEST_TOO_LARGE)
    chunks.push(chunk)
  }
  return Buffer.concat(chunks)
}
