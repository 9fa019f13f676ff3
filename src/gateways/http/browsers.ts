import type { Context } from 'hono'
import { deleteCookie, getCookie, setCookie } from 'hono/cookie'
import type { Caller, Hub } from '../../hub/core/hub.ts'
import { Browsers } from '../../hub/features/browsers/gateway-api.ts'
import { BullpenError } from '../../protocol/core/errors.ts'
import { PAGE_KEY_HEADER } from '../../protocol/features/browsers/browser.ts'
import type { Settings } from '../../protocol/settings.ts'

const COOKIE = { path: '/v1', httpOnly: true, sameSite: 'Strict' } as const

/** Cookies ignore ports, so two teams' hubs on one machine would otherwise sign each other out. */
function cookieName({ req }: Context): string {
  return `bullpen${/:(\d+)$/.exec(req.header('host') ?? '')?.[1] ?? ''}`
}

/** Exchanges a link's code for a cookie, and for the key that the page has to send with it. */
export async function signIn(context: Context, hub: Hub, settings: Settings, input: unknown): Promise<Response> {
  // Behind a proxy, only the browser knows that the connection is encrypted.
  const secure = (context.req.header('origin') ?? context.req.url).startsWith('https:')
  const { cookie, key } = await hub.gatewayApi(Browsers).signIn(input, secure)
  setCookie(context, cookieName(context), cookie, {
    ...COOKIE,
    secure,
    maxAge: Math.ceil(settings.webSignInDays * 86_400),
  })
  return context.json({ key }, 200, { 'cache-control': 'no-store' })
}

/** A cookie counts only beside the page's key, which no other origin can read: that is the defence against CSRF. */
export function browserOf(context: Context, hub: Hub, draining: AbortSignal): Promise<Caller> | undefined {
  const key = context.req.header(PAGE_KEY_HEADER)
  if (key === undefined) return undefined
  // The port is free by now, and whoever has taken it could pass a browser's sign-in on over a connection made earlier.
  if (draining.aborted) throw new BullpenError('unavailable', 'The hub is stopping.')
  const site = context.req.header('sec-fetch-site') ?? 'same-origin'
  if (site !== 'same-origin') throw new BullpenError('forbidden', "Only the hub's own page can act as a browser.")
  return hub.gatewayApi(Browsers).authenticate({ cookie: getCookie(context, cookieName(context)) ?? '', key })
}

/** Drops the cookie of a browser that has just revoked its own credential. */
export function forgetBrowser(context: Context): void {
  if (context.req.header(PAGE_KEY_HEADER) !== undefined) deleteCookie(context, cookieName(context), COOKIE)
}
