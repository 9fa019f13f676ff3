import { BullpenError, hasCode } from '../protocol/core/errors.ts'
import { LIMITS, REQUEST_TOO_LARGE } from '../protocol/core/limits.ts'
import { BUILD, BUILD_HEADER, REQUEST_KEY_HEADER } from '../protocol/core/version.ts'
import type { HubEvent } from '../protocol/events.ts'
import type { Transport } from './client.ts'
import { HubList, type Verdict } from './hub-list.ts'
import { withKey } from './keys.ts'
import { movesCursor, repeatOf } from './repeats.ts'
import { NeverSent, request, resultOf, unreachable } from './request.ts'

export interface Connection {
  /** The hub's address, such as `http://127.0.0.1:7667`, or those of several hubs on one database. */
  url: string | readonly string[] | HubList
  token: string
  /** How long a hub may be silent before the connection counts as dead. With several hubs the default is 10. */
  silenceSeconds?: number
}

const FAILOVER_SECONDS = 10
const SILENCE_SECONDS = 45
const KEEP_ALIVES_PER_SILENCE = 3
/** Longer than the longest wait that an operation allows. */
export const LONGEST_CALL_MS = 630_000

export function httpTransport({ url, token, silenceSeconds }: Connection): Transport {
  const hubs = url instanceof HubList ? url : new HubList(url)
  if (!/^[\x21-\x7e]+$/.test(token)) throw new BullpenError('unauthorized', 'The credential is empty or malformed.')
  const several = hubs.urls.length > 1
  const impatient = several || silenceSeconds !== undefined
  const limitMs = Math.ceil((silenceSeconds ?? (several ? FAILOVER_SECONDS : SILENCE_SECONDS)) * 1000)
  const common = {
    headers: { authorization: `Bearer ${token}`, 'content-type': 'application/json', [BUILD_HEADER]: BUILD },
    connectMs: limitMs,
  }

  return {
    async call(name, input, signal, key) {
      const body = JSON.stringify(several ? withKey(name, input) : input)
      if (Buffer.byteLength(body) > LIMITS.requestBytes) throw new BullpenError('limit_exceeded', REQUEST_TOO_LARGE)
      const repeat = impatient ? await repeatOf(name) : 'never'
      const repeatable = repeat !== 'never' && !movesCursor(name, input)
      const silenceMs = repeat === 'after-silence' ? limitMs : LONGEST_CALL_MS
      const headers = key ? { ...common.headers, [REQUEST_KEY_HEADER]: key } : common.headers
      const post = { ...common, headers, method: 'POST', path: `v1/${name}`, body, silenceMs, signal }
      return hubs.inTurn(
        async (hub) => resultOf(hub, await request(hub, { ...post, agent: hubs.agentFor(hub) })),
        (error) => (signal?.aborted ? 'final' : verdictOn(error, repeatable)),
      )
    },

    async *events(after, signal) {
      const { createParser } = await import('eventsource-parser')
      const hub = hubs.current
      const path = `v1/events?after=${after}&keepAliveMs=${Math.ceil(limitMs / KEEP_ALIVES_PER_SILENCE)}`
      const parsed: HubEvent[] = []
      const parser = createParser({ onEvent: ({ data }) => parsed.push(JSON.parse(data) as HubEvent) })
      try {
        const agent = hubs.agentFor(hub)
        const response = await request(hub, { ...common, method: 'GET', path, agent, silenceMs: limitMs, signal })
        if (response.statusCode !== 200) await resultOf(hub, response)
        for await (const chunk of response.setEncoding('utf8')) {
          parser.feed(chunk as string)
          yield* parsed.splice(0)
        }
      } catch (cause) {
        const error = cause instanceof BullpenError ? cause : unreachable(hub, cause)
        if (!signal?.aborted && verdictOn(error, true) !== 'final') hubs.failed(hub)
        throw error
      }
    },
  }
}

export function verdictOn(error: unknown, repeatable: boolean): Verdict {
  if (!hasCode(error, 'unreachable', 'unavailable')) return 'final'
  return repeatable || error instanceof NeverSent ? 'ask-the-next' : 'in-doubt'
}
