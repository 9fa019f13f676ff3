import { setMaxListeners } from 'node:events'
import type { Client } from '../../client/client.ts'
import { linkedAbort, within } from '../../lib/signals.ts'
import type { HubEvent } from '../../protocol/events.ts'
import { type HubCall, withRetry } from '../../runner/core/hub-call.ts'

/** The slow poll that stands behind the events. */
const POLL_MS = 5000

export interface Watch {
  /** Waits for a matching event, a `wake` or the signal. False if it was only a `wake`; otherwise it is time to look. */
  next(signal?: AbortSignal, atMostMs?: number): Promise<boolean>
  wake(): void
  close(): void
}

/** A driver's way to the hub: its calls, and one stream of events for all that it waits for. */
export class Link {
  readonly id: string
  readonly hub: HubCall
  readonly signal: AbortSignal
  readonly close: () => void
  readonly #listeners = new Set<(event: HubEvent) => void>()

  /** `id` is the workflow's, and the client has its driver's credential. */
  static async open(client: Client, id: string, signal: AbortSignal): Promise<Link> {
    const { seq } = await client.persist('hub.info', {}, signal)
    const link = new Link(client, id, signal)
    // The stream fails when the credential is revoked, which the next call finds out too.
    link.#follow(client, seq).catch(() => undefined)
    return link
  }

  private constructor(client: Client, id: string, parent: AbortSignal) {
    const { signal, abort } = linkedAbort(parent)
    // Every effect listens to it, and a milestone has one for each issue that waits.
    setMaxListeners(0, signal)
    this.id = id
    this.signal = signal
    this.close = abort
    this.hub = withRetry(client, signal)
  }

  /** An event that comes between two waits is not missed. */
  watch(matches: (event: HubEvent) => boolean): Watch {
    let pending: 'event' | 'wake' | undefined
    let rouse = () => {}
    const listener = (event: HubEvent) => {
      if (!matches(event)) return
      pending = 'event'
      rouse()
    }
    this.#listeners.add(listener)
    return {
      next: async (signal = this.signal, atMostMs = POLL_MS) => {
        const roused = new Promise<void>((resolve) => {
          rouse = resolve
        })
        if (!pending) await within(Math.min(atMostMs, POLL_MS), roused, signal)
        const cause = pending
        pending = undefined
        return cause !== 'wake'
      },
      wake() {
        pending ??= 'wake'
        rouse()
      },
      close: () => this.#listeners.delete(listener),
    }
  }

  async #follow(client: Client, after: number): Promise<void> {
    // The poll behind the events makes up for any that were pruned.
    for await (const event of client.events({ after, signal: this.signal, onExpired: () => undefined })) {
      for (const listener of this.#listeners) listener(event)
    }
  }
}
