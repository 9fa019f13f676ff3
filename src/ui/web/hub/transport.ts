import { createParser } from 'eventsource-parser'
import type { Transport } from '../../../client/client.ts'
import { linkedAbort } from '../../../lib/signals.ts'
import { BullpenError, hasCode } from '../../../protocol/core/errors.ts'
import { LIMITS, REQUEST_TOO_LARGE } from '../../../protocol/core/limits.ts'
import { REQUEST_KEY_HEADER } from '../../../protocol/core/version.ts'
import type { HubEvent } from '../../../protocol/events.ts'
import { PAGE_KEY_HEADER } from '../../../protocol/features/browsers/browser.ts'
import { post, request, unreachable } from './request.ts'
import { turnToStream } from './tabs.ts'

/** Three of the hub's keep-alives. A connection that is silent for longer died while the laptop slept. */
const SILENCE_MS = 45_000

/** Reaches the hub as this browser. `onRefused` is told when the hub no longer knows it, and whether it was away just before. */
export function browserTransport(key: string, onRefused: (wasAway: boolean) => void): Transport {
  const headers = { [PAGE_KEY_HEADER]: key }
  let wasAway = false
  const noticed = (error: unknown) => {
    if (hasCode(error, 'unauthorized')) onRefused(wasAway)
    return error
  }
  const reached = (result: unknown) => {
    wasAway = false
    return result
  }
  const failed = (error: unknown, signal: AbortSignal | undefined) => {
    wasAway ||= hasCode(error, 'unreachable', 'unavailable') && !signal?.aborted
    throw noticed(error)
  }

  return {
    async call(name, input, signal, requestKey) {
      if (new Blob([JSON.stringify(input)]).size > LIMITS.requestBytes)
        throw new BullpenError('limit_exceeded', REQUEST_TOO_LARGE)
      return post(`/v1/${name}`, input, {
        headers: requestKey ? { ...headers, [REQUEST_KEY_HEADER]: requestKey } : headers,
        signal,
      }).then(reached, (error) => failed(error, signal))
    },

    async *events(after, signal) {
      const link = linkedAbort(signal)
      let silence: number | undefined
      const parsed: HubEvent[] = []
      const parser = createParser({ onEvent: ({ data }) => parsed.push(JSON.parse(data) as HubEvent) })
      try {
        await turnToStream(link)
        const { body } = await request(`/v1/events?after=${after}`, { headers, signal: link.signal, cache: 'no-store' })
        const reader = body?.pipeThrough(new TextDecoderStream()).getReader()
        while (reader) {
          clearTimeout(silence)
          silence = setTimeout(link.abort, SILENCE_MS)
          const { done, value } = await reader.read().catch(unreachable)
          if (done) return
          parser.feed(value)
          yield* parsed.splice(0)
        }
      } catch (error) {
        throw noticed(error)
      } finally {
        clearTimeout(silence)
        link.abort()
      }
    },
  }
}
