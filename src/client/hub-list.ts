import type { Agent } from 'node:http'
import { BullpenError } from '../protocol/core/errors.ts'

/** The addresses of one team's hubs, and which of them is in use. Clients that share a list fail over together. */
export class HubList {
  readonly urls: readonly string[]
  readonly #agents: Map<string, Agent | undefined>
  #index = 0

  /** A string may hold several addresses, separated by commas. */
  constructor(given: string | readonly string[], agentFor?: (url: string) => Agent | undefined) {
    const all = typeof given === 'string' ? given.split(',') : given
    this.urls = (all.length > 0 ? all : ['']).map(checked)
    this.#agents = new Map(this.urls.map((url) => [url, agentFor?.(url)]))
  }

  /** What makes the connections to that hub, unless any connection will do. */
  agentFor(url: string): Agent | undefined {
    return this.#agents.get(url)
  }

  get current(): string {
    return this.urls[this.#index] ?? ''
  }

  /** Moves on to the next hub, unless another failure has done so already. */
  failed(url: string): void {
    if (url === this.current) this.#index = (this.#index + 1) % this.urls.length
  }

  /** Asks each hub once, starting with the current one, for as long as `verdict` says to go on. */
  async inTurn<T>(ask: (url: string) => Promise<T>, verdict: (error: unknown) => Verdict): Promise<T> {
    const order = [...this.urls.slice(this.#index), ...this.urls.slice(0, this.#index)]
    let failure: unknown
    for (const url of order) {
      try {
        return await ask(url)
      } catch (error) {
        failure = error
        const next = verdict(error)
        if (next !== 'final') this.failed(url)
        if (next !== 'ask-the-next') break
      }
    }
    throw failure
  }
}

/** `in-doubt`: the hub failed, but may have acted on a request that is not safe to repeat. */
export type Verdict = 'final' | 'in-doubt' | 'ask-the-next'

function checked(given: string): string {
  const url = given.trim().replace(/\/+$/, '')
  if (/^https?:\/\//.test(url) && URL.canParse(url)) return url
  throw new BullpenError('invalid_input', `"${given}" is not a hub's address.`, 'One looks like http://127.0.0.1:7667.')
}
