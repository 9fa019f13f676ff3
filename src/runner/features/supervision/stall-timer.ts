/** What the clock finds, and after how long. */
export interface Stall {
  rule: 'silence' | 'long-call'
  minutes: number
}

export interface StallLimits {
  silenceMinutes: number
  longCallMinutes: number
}

const LONGEST_TICK_MS = 15_000
const TICKS_PER_LIMIT = 4

/**
 * Measures how long a turn has shown no sign of life. It counts ticks instead of reading the time, so the hours in
 * which a laptop slept count as one tick.
 */
export class StallTimer {
  readonly tickMs: number
  readonly #limits: StallLimits
  #ticks = 0
  #toldOfCall = false

  constructor(limits: StallLimits) {
    this.#limits = limits
    const shortestMs = Math.min(limits.silenceMinutes, limits.longCallMinutes) * 60_000
    this.tickMs = Math.min(LONGEST_TICK_MS, shortestMs / TICKS_PER_LIMIT)
  }

  reset(): void {
    this.#ticks = 0
    this.#toldOfCall = false
  }

  tick(doing: 'thinking' | 'calling' | 'asking'): Stall | undefined {
    if (doing === 'asking') return void this.reset()
    const minutes = doing === 'calling' ? this.#limits.longCallMinutes : this.#limits.silenceMinutes
    // The first tick comes at any time after the last sign of life, so it does not count.
    if (this.#ticks++ * this.tickMs < minutes * 60_000 || this.#toldOfCall) return undefined
    this.#ticks = 1
    this.#toldOfCall = doing === 'calling'
    return { rule: doing === 'calling' ? 'long-call' : 'silence', minutes }
  }
}
