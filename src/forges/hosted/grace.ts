import type { Pull } from '../forge.ts'

/** Checks take a moment to appear after a push, and in that moment a head must not pass for one that has no CI. */
export class Grace {
  readonly #seconds: number
  readonly #now: () => number
  /** For each pull request with no checks, its head and when that was first seen. */
  readonly #unchecked = new Map<number, { head: string; sinceMs: number }>()

  constructor(seconds: number, now: () => number) {
    this.#seconds = seconds
    this.#now = now
  }

  given(pull: Pull): Pull {
    const { number, head } = pull
    if (pull.ci.state !== 'none' || pull.state !== 'open') {
      this.#unchecked.delete(number)
      return pull
    }
    const known = this.#unchecked.get(number)
    const sinceMs = known?.head === head ? known.sinceMs : this.#now()
    this.#unchecked.set(number, { head, sinceMs })
    const isEarly = this.#now() - sinceMs < this.#seconds * 1000
    return isEarly ? { ...pull, ci: { state: 'pending', checks: [] } } : pull
  }
}
