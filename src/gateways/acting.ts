import { Client } from '../client/client.ts'
import type { Caller, Hub } from '../hub/core/hub.ts'
import type { HubEvent } from '../protocol/events.ts'

/** A client for a gateway that acts as a member. */
export function clientFor(hub: Hub, caller: Caller): Client {
  return new Client({
    call: (name, input, signal) => hub.call(caller, name, input, signal),
    events: (after, signal) => hub.events(caller, after, signal),
  })
}

/** Gives a function that says whether such an event may have come since it was last asked. At first, one may have. */
export function newsOf(hub: Hub, matters: (event: HubEvent) => boolean, signal: AbortSignal): () => boolean {
  let hasNews = true
  let isBlind = false
  const follow = async () => {
    for await (const { events } of hub.commits(hub.head, signal)) hasNews ||= events.some(({ event }) => matters(event))
  }
  follow().catch(() => {
    isBlind = true
  })
  return () => {
    const had = hasNews || isBlind
    hasNews = false
    return had
  }
}
