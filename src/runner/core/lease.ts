import { setMaxListeners } from 'node:events'
import pLimit from 'p-limit'
import type { Client } from '../../client/client.ts'
import { drained } from '../../lib/queues.ts'
import { BullpenError, hasCode } from '../../protocol/core/errors.ts'
import { ActivityFeed } from './activity-feed.ts'
import { type HubCall, withRetry } from './hub-call.ts'

export interface LeaseHolder {
  /** The member has been stopped, or another host has taken it. */
  onRevoked(): void
  onFailure(error: unknown): void
}

/** A host's hold on one member. Until it ends, it acts as that member, and runs the member's jobs one at a time. */
export class Lease {
  name: string
  readonly hub: HubCall
  readonly activity: ActivityFeed
  readonly ended: AbortSignal
  readonly #ending = new AbortController()
  readonly #queue = pLimit(1)
  readonly #holder: LeaseHolder

  /** `client` has the session credential that came with the lease. */
  constructor(name: string, client: Client, holder: LeaseHolder) {
    this.name = name
    this.ended = this.#ending.signal
    // Every call in flight listens to it, and Node's warning of a leak would be printed over a terminal's screen.
    setMaxListeners(0, this.ended)
    this.hub = withRetry(client, this.ended)
    this.activity = new ActivityFeed(client)
    this.#holder = holder
  }

  /** Runs a job after those before it, for a caller that wants its outcome. */
  run<T>(job: () => Promise<T>): Promise<T> {
    return this.#queue(() => {
      this.assertHeld()
      return job()
    })
  }

  /** The same, for a job that nobody waits for. */
  enqueue(job: () => Promise<unknown>): void {
    this.run(job).catch((error: unknown) => this.onError(error))
  }

  drained(): Promise<void> {
    return drained(this.#queue)
  }

  assertHeld(): void {
    if (this.ended.aborted) throw new BullpenError('conflict', `${this.name} has been stopped.`)
  }

  onError(error: unknown): void {
    if (this.ended.aborted) return
    if (hasCode(error, 'unauthorized')) this.#holder.onRevoked()
    else this.#holder.onFailure(error)
  }

  end(): void {
    this.#ending.abort()
  }
}
