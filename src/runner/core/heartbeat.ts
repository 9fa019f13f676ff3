import { pause } from '../../lib/signals.ts'

const LOOKS_PER_LEASE = 30
/** A gap between two looks of this part of a lease means that the process was not running. */
const ASLEEP_FRACTION = 1 / 3

/**
 * Tells a runner when its leases have run out at the hub. After a sleep it allows a whole lease again: the agents slept
 * too, the network needs a moment, and a lease that nobody took can still be renewed.
 */
export class LeaseWatch {
  readonly #leaseMs: number
  readonly #onLapse: () => void
  #endsAtMs: number | undefined

  constructor(leaseMs: number, onLapse: () => void) {
    this.#leaseMs = leaseMs
    this.#onLapse = onLapse
  }

  /** The hub counts from some time after the request left, so counting from then errs on the safe side. */
  async renewBy<T>(renewal: () => Promise<T>): Promise<T> {
    const askedAtMs = performance.now()
    const renewed = await renewal()
    this.#endsAtMs = Math.max(this.#endsAtMs ?? 0, askedAtMs + this.#leaseMs)
    return renewed
  }

  async watch(signal: AbortSignal): Promise<void> {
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
      this.#onLapse()
    }
  }
}
