import { type Client, isTemporary } from '../../client/client.ts'
import { pause } from '../../lib/signals.ts'

const HEARTBEATS_PER_LEASE = 3
const HEARTBEAT_RETRY_MS = 500
export const FAREWELL_MS = 2000
const LOOKS_PER_LEASE = 30
/** A gap between two looks of this part of a lease means that the process was not running. */
const ASLEEP_FRACTION = 1 / 3

/** A runner or a terminal, as the holder of leases. */
export interface Host {
  /** Acts as the host, not as a member that it holds. */
  client: Client
  hostId(): string
  /** Each heartbeat is also the slow poll behind the events. `awaited` are the members that have open deliveries. */
  onRenewed(awaited: string[]): void
  onLapse?(): void
  onError(error: unknown): void
}

/** Renews all of a host's leases until the signal aborts. */
export async function keepLeases(host: Host, leaseSeconds: number, signal: AbortSignal): Promise<void> {
  const intervalMs = (leaseSeconds * 1000) / HEARTBEATS_PER_LEASE
  const expiry = new Expiry(leaseSeconds * 1000)
  if (host.onLapse) expiry.watch(host.onLapse, signal).catch(host.onError)
  let waitMs = intervalMs
  while (await pause(waitMs, signal)) {
    try {
      const heartbeat = () => host.client.call('hosts.heartbeat', { hostId: host.hostId() }, signal)
      host.onRenewed((await expiry.renewBy(heartbeat)).awaited)
      waitMs = intervalMs
    } catch (error) {
      waitMs = isTemporary(error) ? Math.min(intervalMs, HEARTBEAT_RETRY_MS) : intervalMs
      if (!isTemporary(error)) host.onError(error)
    }
  }
}

/** If the hub is away, the leases lapse instead. */
export async function giveUpLeases(client: Client, hostId: string): Promise<void> {
  await client.call('hosts.leave', { hostId }, AbortSignal.timeout(FAREWELL_MS)).catch(() => undefined)
}

/**
 * Tells a host when its leases have run out at the hub. After a sleep it allows a whole lease again: the agents slept
 * too, the network needs a moment, and a lease that nobody took can still be renewed.
 */
class Expiry {
  readonly #leaseMs: number
  #endsAtMs: number | undefined

  constructor(leaseMs: number) {
    this.#leaseMs = leaseMs
  }

  /** The hub counts from some time after the request left, so counting from then errs on the safe side. */
  async renewBy<T>(renewal: () => Promise<T>): Promise<T> {
    const askedAtMs = performance.now()
    const renewed = await renewal()
    this.#endsAtMs = Math.max(this.#endsAtMs ?? 0, askedAtMs + this.#leaseMs)
    return renewed
  }

  async watch(onLapse: () => void, signal: AbortSignal): Promise<void> {
    this.#endsAtMs ??= performance.now() + this.#leaseMs
    // The monotonic clock stands still while some systems sleep, so only the time of day shows the gap.
    let lookedAt = Date.now()
    while (await pause(this.#leaseMs / LOOKS_PER_LEASE, signal)) {
      const slept = Date.now() - lookedAt > this.#leaseMs * ASLEEP_FRACTION
      lookedAt = Date.now()
      if (this.#endsAtMs === undefined) continue
      if (slept) this.#endsAtMs = performance.now() + this.#leaseMs
      if (performance.now() < this.#endsAtMs) continue
      this.#endsAtMs = undefined
      onLapse()
    }
  }
}
