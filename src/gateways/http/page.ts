import { readFile } from 'node:fs/promises'
import type { Context } from 'hono'
import { getMimeType } from 'hono/utils/mime'
import { BullpenError, systemCode } from '../../protocol/core/errors.ts'

const BUNDLE = new URL('../../../dist/web/', import.meta.url)

/** Nothing inline, nothing from another host, and no string can reach a DOM call that would parse it as markup. */
const POLICY = [
  "default-src 'none'",
  ...['script', 'style', 'font', 'connect', 'worker', 'manifest'].map((kind) => `${kind}-src 'self'`),
  // Pictures are fetched with the page's key, which an `<img>` could not send.
  "img-src 'self' blob:",
  "base-uri 'none'",
  "form-action 'none'",
  "frame-ancestors 'none'",
  "require-trusted-types-for 'script'",
  // The one policy gives the address of the service worker, and nothing else.
  'trusted-types worker',
].join('; ')

const HEADERS = {
  'content-security-policy': POLICY,
  'cross-origin-opener-policy': 'same-origin',
  'cross-origin-resource-policy': 'same-origin',
  'referrer-policy': 'same-origin',
  'x-content-type-options': 'nosniff',
}

/** The page holds nothing of the team, so it needs no credential. */
export async function servePage(context: Context): Promise<Response> {
  const page = await serve(context, 'index.html', 'no-cache')
  if (page) return page
  throw new BullpenError('not_found', 'The web UI is not part of this build.', 'Run `npm run build`.')
}

/** What makes the page an app. Browsers know these by their addresses, so those stay the same. */
export async function serveAppFile(context: Context): Promise<Response> {
  return (await serve(context, context.req.path.slice(1), 'no-cache')) ?? context.notFound()
}

/** An asset's name holds a hash of its content. */
export async function serveAsset(context: Context): Promise<Response> {
  const name = context.req.param('name') ?? ''
  const isPlainName = /^[\w-]+\.\w+$/.test(name)
  const asset = isPlainName && (await serve(context, `assets/${name}`, 'public, max-age=31536000, immutable'))
  return asset || context.notFound()
}

async function serve(context: Context, path: string, caching: string): Promise<Response | undefined> {
  const type = getMimeType(path)
  if (!type) return undefined
  try {
    const body = await readFile(new URL(path, BUNDLE))
    return context.body(new Uint8Array(body), 200, { ...HEADERS, 'content-type': type, 'cache-control': caching })
  } catch (error) {
    if (systemCode(error) === 'ENOENT' || systemCode(error) === 'ENAMETOOLONG') return undefined
    throw error
  }
}
