import type { IncomingMessage } from 'node:http'
import { BullpenError, type ErrorBody, systemCode } from '../protocol/errors.ts'
import type { HubEvent } from '../protocol/events.ts'
import { LIMITS, REQUEST_TOO_LARGE } from '../protocol/limits.ts'
import type { Transport } from './client.ts'

export interface Connection {
  /** The hub's address, such as `http://127.0.0.1:7667`. */
  url: string
  token: string
}

/** The hub writes a comment into an idle stream every 15 s, so this much silence means a dead connection. */
const STREAM_SILENCE_MS = 45_000
/** Longer than the longest wait that an operation allows. */
const CALL_SILENCE_MS = 630_000

/** Built on `node:http`: loading `fetch` would cost a short command a third of its time. */
export function httpTransport(connection: Connection): Transport {
  assertUsable(connection)
  return {
    async call(name, input, signal) {
      const body = JSON.stringify(input)
      if (Buffer.byteLength(body) > LIMITS.requestBytes) throw new BullpenError('limit_exceeded', REQUEST_TOO_LARGE)
      return resultOf(connection, await request(connection, `v1/${name}`, body, signal))
    },

    async *events(after, signal) {
      const { createParser } = await import('eventsource-parser')
      const response = await request(connection, `v1/events?after=${after}`, undefined, signal)
      if (response.statusCode !== 200) await resultOf(connection, response)
      const parsed: HubEvent[] = []
      const parser = createParser({ onEvent: ({ data }) => parsed.push(JSON.parse(data) as HubEvent) })
      try {
        for await (const chunk of response) {
          parser.feed(chunk as string)
          yield* parsed.splice(0)
        }
      } catch (error) {
        throw unreachable(connection, error)
      }
    },
  }
}

function assertUsable({ url, token }: Connection): void {
  if (!/^https?:\/\//.test(url) || !URL.canParse(url)) {
    throw new BullpenError('invalid_input', `"${url}" is not a hub's address.`, 'One looks like http://127.0.0.1:7667.')
  }
  if (!/^[\x21-\x7e]+$/.test(token)) throw new BullpenError('unauthorized', 'The credential is empty or malformed.')
}

async function request(connection: Connection, path: string, body: string | undefined, signal?: AbortSignal) {
  const url = new URL(path, connection.url.replace(/\/*$/, '/'))
  // Importing node:http as a module would evaluate its lazy exports, which on Node 22 loads fetch after all.
  const http =
    url.protocol === 'https:' ? process.getBuiltinModule('node:https') : process.getBuiltinModule('node:http')
  return new Promise<IncomingMessage>((resolve, reject) => {
    const outgoing = http.request(url, {
      method: body === undefined ? 'GET' : 'POST',
      headers: { authorization: `Bearer ${connection.token}`, 'content-type': 'application/json' },
      timeout: body === undefined ? STREAM_SILENCE_MS : CALL_SILENCE_MS,
      signal,
    })
    outgoing.on('response', (response) => resolve(response.setEncoding('utf8')))
    outgoing.on('timeout', () => outgoing.destroy(new Error('it stopped answering')))
    outgoing.on('error', (error) => reject(unreachable(connection, error)))
    outgoing.end(body)
  })
}

async function resultOf(connection: Connection, response: IncomingMessage): Promise<unknown> {
  let text = ''
  try {
    for await (const chunk of response) text += chunk
  } catch (error) {
    throw unreachable(connection, error)
  }
  const value = parseJson(text)
  if (value !== undefined && response.statusCode === 200) return value
  if (isErrorReply(value)) throw BullpenError.fromBody(value.error)
  throw unreachable(connection, new Error(`what answered with HTTP ${response.statusCode} is not a Bullpen hub`))
}

function parseJson(text: string): unknown {
  try {
    return JSON.parse(text)
  } catch {
    return undefined
  }
}

function isErrorReply(value: unknown): value is { error: ErrorBody } {
  return typeof (value as { error?: Partial<ErrorBody> } | undefined)?.error?.code === 'string'
}

function unreachable({ url }: Connection, cause: unknown): BullpenError {
  const why = systemCode(cause) ?? BullpenError.from(cause).message
  const hint = 'Check that it is running. `bullpen up` starts one on this machine.'
  return new BullpenError('unreachable', `Cannot reach the hub at ${url} (${why}).`, hint, { cause })
}
