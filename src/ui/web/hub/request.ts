import { BullpenError, type ErrorBody } from '../../../protocol/core/errors.ts'

/** Fetches from the hub that served this page. Whatever is not a success becomes a `BullpenError`. */
export async function request(path: string, init: RequestInit): Promise<Response> {
  const response = await fetch(path, init).catch(unreachable)
  if (response.ok) return response
  const body = (await response.json().catch(() => undefined)) as { error?: ErrorBody } | undefined
  if (typeof body?.error?.code === 'string') throw BullpenError.fromBody(body.error)
  return unreachable(new Error(`HTTP ${response.status}`))
}

export async function post(path: string, input: unknown, init: RequestInit = {}): Promise<unknown> {
  const headers = { 'content-type': 'application/json', ...init.headers }
  const response = await request(path, { ...init, method: 'POST', headers, body: JSON.stringify(input) })
  return response.json().catch(unreachable)
}

export function unreachable(cause: unknown): never {
  throw new BullpenError('unreachable', 'Cannot reach the hub.', 'Check that it is running: `bullpen up`.', { cause })
}
