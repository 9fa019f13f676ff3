import type { Agent, IncomingMessage, OutgoingHttpHeaders } from 'node:http'
import { tryJson } from '../lib/json.ts'
import { BullpenError, type ErrorBody, systemCode } from '../protocol/core/errors.ts'
import type { Proving } from './proven-agent.ts'

export interface HubRequest {
  method: string
  path: string
  headers: OutgoingHttpHeaders
  body?: string | Buffer
  agent?: Agent | undefined
  /** How long making the connection may take, and how long the hub may then be silent. */
  connectMs: number
  silenceMs: number
  signal?: AbortSignal | undefined
}

/** No connection was made, so the hub cannot have acted on the request. */
export class NeverSent extends BullpenError {}

/** Built on `node:http`: loading `fetch` would cost a short command a third of its time. */
export function request(hub: string, { path, body, connectMs, silenceMs, ...options }: HubRequest) {
  // Importing node:http as a module would evaluate its lazy exports, which on Node 22 loads fetch after all.
  const http = hub.startsWith('https:') ? process.getBuiltinModule('node:https') : process.getBuiltinModule('node:http')
  // Any number of requests may share a signal, and Node would warn of a leak at the eleventh.
  if (options.signal) process.getBuiltinModule('node:events').setMaxListeners(0, options.signal)
  return new Promise<IncomingMessage>((resolve, reject) => {
    const forAgent: Proving = { proving: { limitMs: connectMs, signal: options.signal } }
    const outgoing = http.request(`${hub}/${path}`, { ...options, ...forAgent, timeout: connectMs })
    let connected = false
    const onConnected = () => {
      connected = true
      outgoing.setTimeout(silenceMs)
    }
    outgoing.on('socket', (socket) => {
      // An agent of ours hands over only sockets that are connected.
      if (outgoing.reusedSocket || options.agent) onConnected()
      else socket.once(hub.startsWith('https:') ? 'secureConnect' : 'connect', onConnected)
    })
    outgoing.on('response', resolve)
    outgoing.on('timeout', () => outgoing.destroy(new Error('it stopped answering')))
    outgoing.on('error', (error) => reject(unreachable(hub, error, connected ? BullpenError : NeverSent)))
    outgoing.end(body)
  })
}

export async function resultOf(hub: string, response: IncomingMessage): Promise<unknown> {
  let text = ''
  try {
    for await (const chunk of response.setEncoding('utf8')) text += chunk
  } catch (error) {
    throw unreachable(hub, error)
  }
  const value = tryJson(text)
  if (value !== undefined && response.statusCode === 200) return value
  if (isErrorReply(value)) throw BullpenError.fromBody(value.error)
  throw unreachable(hub, new Error(`what answered with HTTP ${response.statusCode} is not a Bullpen hub`))
}

function isErrorReply(value: unknown): value is { error: ErrorBody } {
  return typeof (value as { error?: Partial<ErrorBody> } | undefined)?.error?.code === 'string'
}

export function unreachable(hub: string, cause: unknown, Kind = BullpenError): BullpenError {
  const why = systemCode(cause) ?? BullpenError.from(cause).message
  const hint = 'Check that it is running. `bullpen up` starts one on this machine.'
  return new Kind('unreachable', `Cannot reach the hub at ${hub} (${why}).`, hint, { cause })
}
