import { Webhook } from 'standardwebhooks'
import { linkedAbort } from '../../lib/signals.ts'
import { systemCode } from '../../protocol/core/errors.ts'
import type { Failure, Letter } from '../../protocol/features/webhooks/webhook.ts'
import { shape } from './shapes.ts'

const GONE = 410

/** Makes one signed request. Errors of `fetch` can quote the address, so only their codes are passed on. */
export async function post(
  letter: Letter,
  timeoutSeconds: number,
  stopping: AbortSignal,
): Promise<Failure | undefined> {
  const link = linkedAbort(stopping)
  const timer = setTimeout(link.abort, timeoutSeconds * 1000)
  try {
    const response = await fetch(signed(letter), { signal: link.signal })
    await response.body?.cancel()
    if (response.ok) return undefined
    return {
      error: `the receiver answered ${response.status}`,
      retryAfterSeconds: secondsUntil(response.headers.get('retry-after')),
      final: response.status === GONE,
    }
  } catch (error) {
    if (link.signal.aborted) return { error: `no answer within ${timeoutSeconds} s` }
    const code = error instanceof Error ? systemCode(error.cause) : undefined
    return { error: `the receiver could not be reached${code ? ` (${code})` : ''}` }
  } finally {
    clearTimeout(timer)
    link.abort()
  }
}

function signed({ id, url: address, secret, format, payload }: Letter): Request {
  const body = JSON.stringify(shape(format, payload))
  const now = new Date()
  const headers = new Headers({
    'content-type': 'application/json',
    'user-agent': 'Bullpen',
    'webhook-id': id,
    'webhook-timestamp': String(Math.floor(now.getTime() / 1000)),
    'webhook-signature': new Webhook(secret).sign(id, now, body),
  })
  const url = new URL(address)
  // `fetch` refuses an address that holds a password.
  if (url.username || url.password) {
    headers.set(
      'authorization',
      `Basic ${Buffer.from(decodeURIComponent(`${url.username}:${url.password}`)).toString('base64')}`,
    )
    url.username = ''
    url.password = ''
  }
  // A redirect could lead the payload to a host that no owner named.
  return new Request(url, { method: 'POST', headers, body, redirect: 'manual' })
}

function secondsUntil(retryAfter: string | null): number | undefined {
  const seconds = Number(retryAfter) || (Date.parse(retryAfter ?? '') - Date.now()) / 1000
  return seconds > 0 ? seconds : undefined
}
