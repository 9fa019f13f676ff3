import { RateLimited } from '../rules.ts'

const LONGEST_WAIT_MS = 3_600_000
/** However the clocks differ, a refusal is never followed at once by another request. */
const SHORTEST_WAIT_MS = 1000

export type Resource = 'core' | 'graphql'

/** Which of GitHub's rate limits one token has reached. While one is reached, requests fail here and are not sent. */
export class Limits {
  readonly #now: () => number
  readonly #firstWaitMs: number
  readonly #untilMs = { core: 0, graphql: 0, secondary: 0 }
  #strikes = 0

  constructor(firstWaitSeconds: number, now: () => number) {
    this.#firstWaitMs = firstWaitSeconds * 1000
    this.#now = now
  }

  assertOpen(resource: Resource): void {
    const untilMs = Math.max(this.#untilMs[resource], this.#untilMs.secondary)
    if (untilMs > this.#now()) throw new RateLimited('GitHub', untilMs)
  }

  /** Takes in a response's headers. `refused` says that it was turned down for a rate limit of either kind. */
  note(resource: Resource, headers: Headers, refused: boolean): void {
    const after = (waitMs: number) => this.#now() + Math.min(Math.max(waitMs, SHORTEST_WAIT_MS), LONGEST_WAIT_MS)
    const isSpent = headers.get('x-ratelimit-remaining') === '0'
    if (isSpent) {
      // The reset is by GitHub's clock, which need not agree with ours.
      const theirNow = Date.parse(headers.get('date') ?? '') || this.#now()
      this.#untilMs[resource] = after(Number(headers.get('x-ratelimit-reset')) * 1000 - theirNow)
    }
    const toldMs = Number(headers.get('retry-after')) * 1000
    if (refused && (toldMs || !isSpent))
      this.#untilMs.secondary = after(toldMs || this.#firstWaitMs * 2 ** this.#strikes)
    this.#strikes = refused ? this.#strikes + 1 : 0
  }
}
