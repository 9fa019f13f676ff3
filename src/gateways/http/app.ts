import type { HttpBindings } from '@hono/node-server'
import { type Context, Hono } from 'hono'
import { bodyLimit } from 'hono/body-limit'
import { except } from 'hono/combine'
import { createMiddleware } from 'hono/factory'
import type { Caller, Hub } from '../../hub/core/hub.ts'
import { BullpenError, ERROR_STATUS } from '../../protocol/core/errors.ts'
import { Id } from '../../protocol/core/fields.ts'
import { LIMITS, REQUEST_TOO_LARGE } from '../../protocol/core/limits.ts'
import { suggest } from '../../protocol/core/names.ts'
import { parseInput } from '../../protocol/core/parse.ts'
import { assertSameBuild, BUILD, BUILD_HEADER, REQUEST_KEY_HEADER, VERSION } from '../../protocol/core/version.ts'
import { SIGN_IN_PATH, WORKER_PATH } from '../../protocol/features/browsers/browser.ts'
import { isInternal, isOperation, operations } from '../../protocol/operations.ts'
import type { GatewayContext } from '../gateway.ts'
import { serveAttachment } from './attachments.ts'
import { browserOf, forgetBrowser, signIn } from './browsers.ts'
import { streamEvents } from './event-stream.ts'
import { createMetrics } from './metrics.ts'
import { openApiDocument } from './openapi.ts'
import { assertOwnOrigin } from './origin-checks.ts'
import { serveAppFile, serveAsset, servePage } from './page.ts'
import { rateLimit } from './rate-limit.ts'

interface AppOptions extends GatewayContext {
  allowedHosts: string[]
  /** Aborts when the gateway stops. */
  draining: AbortSignal
}

const RequestKey = Id.optional()

/** `bodyLimit` opens every body as a web stream, which costs more than a small call does. A declared size needs none. */
const limitBody = except(
  ({ req }) => Number(req.header('content-length')) <= LIMITS.requestBytes,
  bodyLimit({
    maxSize: LIMITS.requestBytes,
    onError() {
      throw new BullpenError('limit_exceeded', REQUEST_TOO_LARGE)
    },
  }),
)

export function createApp({ hub, settings, log, endpoints, allowedHosts, draining }: AppOptions) {
  const app = new Hono<{ Bindings: HttpBindings }>()
  const metrics = createMetrics(hub)
  const measured = (name: string) => metrics.measure(() => name)
  const admit = rateLimit(settings)
  const admitted = async (context: Context) => {
    const caller = await callerOf(context, hub, draining)
    admit(caller)
    return caller
  }
  const signedIn = createMiddleware<{ Variables: { caller: Caller } }>(async (context, next) => {
    context.set('caller', await admitted(context))
    await next()
  })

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
  for (const path of [WORKER_PATH, '/manifest.json', '/app-icon.png']) app.get(path, serveAppFile)
  app.get('/openapi.json', (context) => context.json(openApiDocument()))
  app.get('/v1/events', async (context) =>
    streamEvents(context, { hub, settings, metrics, draining }, await admitted(context)),
  )

  app.get('/v1/attachments/:id', async (context) => serveAttachment(context, hub, await admitted(context)))
  app.get('/metrics', async (context) => {
    const caller = settings.publicMetrics ? undefined : await admitted(context)
    if (caller && !operations['hub.stats'].callers.includes(caller.role))
      throw new BullpenError('forbidden', `A ${caller.role} cannot read /metrics.`)
    return context.body(await metrics.render(), 200, { 'content-type': metrics.contentType })
  })

  app.post('/v1/invites.redeem', measured('invites.redeem'), limitBody, async (context) =>
    context.json(await hub.redeem(await bodyOf(context))),
  )

  app.post(SIGN_IN_PATH, measured('browsers.signIn'), limitBody, async (context) =>
    signIn(context, hub, settings, await bodyOf(context)),
  )

  // Every operation takes this route, and so does a mention: it is a call of `messages.send`.
  app.post('/v1/:name', metrics.measure(operationOf), signedIn, limitBody, async (context) => {
    const name = context.req.param('name')
    if (isInternal(name)) assertSameBuild(BUILD, context.req.header(BUILD_HEADER))
    if (!isOperation(name)) {
      throw new BullpenError('not_found', `No operation named "${name}".`, suggest(name, Object.keys(operations)))
    }
    const key = parseInput(RequestKey, context.req.header(REQUEST_KEY_HEADER), 'Idempotency-Key')
    const result: object = await hub.call(
      context.get('caller'),
      name,
      await bodyOf(context),
      context.req.raw.signal,
      key,
    )
    if (name === 'credentials.revoke' || name === 'browsers.signOut') forgetBrowser(context)
    return context.json(result)
  })

  for (const { name, handle } of endpoints) {
    app.all(`/${name}`, measured(name), signedIn, limitBody, async (context) => {
      const body = context.req.method === 'POST' ? await bodyOf(context) : undefined
      return handle(hub, context.get('caller'), context.req.raw, body)
    })
  }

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

function operationOf({ req }: Context): string {
  const name = req.param('name') ?? ''
  return isOperation(name) ? name : 'unknown'
}

function callerOf(context: Context, hub: Hub, draining: AbortSignal): Promise<Caller> {
  const token = /^Bearer +(\S+)$/i.exec(context.req.header('authorization') ?? '')?.[1]
  const caller = token ? hub.authenticate(token) : browserOf(context, hub, draining)
  if (caller) return caller
  throw new BullpenError('unauthorized', 'This needs a credential.', 'Send it as "Authorization: Bearer TOKEN".')
}

async function bodyOf({ req }: Context): Promise<unknown> {
  const bytes = await req.raw.arrayBuffer()
  try {
    const text = new TextDecoder('utf-8', { fatal: true }).decode(bytes)
    return text.trim() === '' ? {} : JSON.parse(text)
  } catch (error) {
    const fault = error instanceof SyntaxError ? `JSON: ${error.message}` : 'UTF-8'
    throw new BullpenError('invalid_input', `The request's body is not valid ${fault}.`)
  }
}
