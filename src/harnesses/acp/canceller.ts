import type { TurnOutcome } from '../harness.ts'
import { JsonLines } from '../json-lines.ts'
import type { Connection } from './connection.ts'
import type { SideChannel } from './preset.ts'

const LOOK_EVERY_MS = 1000

/** Stops one turn early, when told to or when the agent settles down to wait out a rate limit. */
export class Canceller {
  /** How the turn is to end, once it has been cancelled. */
  outcome: TurnOutcome | undefined
  readonly #connection: Connection
  readonly #sessionId: string
  readonly #sideChannel: SideChannel | undefined
  readonly #patienceMs: number
  #isPrompting = false
  #cancelsSent = 0

  constructor(
    connection: Connection,
    sessionId: string,
    sideChannel: SideChannel | undefined,
    patienceSeconds = Infinity,
  ) {
    this.#connection = connection
    this.#sessionId = sessionId
    this.#sideChannel = sideChannel
    this.#patienceMs = patienceSeconds * 1000
  }

  cancel(outcome: TurnOutcome): void {
    if (this.outcome) return
    this.outcome = outcome
    if (this.#isPrompting) this.#sendCancel()
  }

  async watch<T>(prompt: Promise<T>): Promise<T> {
    // A cancellation that comes while the agent is still setting the prompt up is lost, so it is repeated.
    const timer = setInterval(() => (this.outcome ? this.#sendCancel() : void this.#lookForLimit()), LOOK_EVERY_MS)
    this.#isPrompting = true
    try {
      return await prompt
    } finally {
      this.#isPrompting = false
      clearInterval(timer)
    }
  }

  /** An agent that will not stop is ended. */
  #sendCancel(): void {
    const { agent, lines } = this.#connection
    if (++this.#cancelsSent * LOOK_EVERY_MS > JsonLines.patienceMs) void lines.child.end()
    else agent.notify('session/cancel', { sessionId: this.#sessionId }).catch(() => undefined)
  }

  async #lookForLimit(): Promise<void> {
    const limit = await this.#sideChannel?.rateLimit(this.#sessionId)
    if (!limit || !this.#isPrompting || limit.untilMs - Date.now() < this.#patienceMs) return
    this.cancel({
      kind: 'failed',
      error: `${this.#connection.title}: ${limit.message}`,
      quota: { resetsAtMs: limit.untilMs },
    })
  }
}
