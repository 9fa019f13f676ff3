import { randomUUID } from 'node:crypto'
import { linkedAbort, pause } from '../lib/signals.ts'
import { oneLine, storable } from '../lib/text.ts'
import { explain } from '../protocol/core/errors.ts'
import type { Rights } from '../protocol/core/fields.ts'
import type { Outcome } from '../protocol/core/operations/hosts.ts'
import type { Settings } from '../protocol/settings.ts'
import type { ActivityFeed } from '../runner/core/activity-feed.ts'
import type { Wake } from '../runner/core/briefing.ts'
import type { HubCall } from '../runner/core/hub-call.ts'
import type { Terminal } from './terminal.ts'

export interface Surroundings {
  hub: HubCall
  activity: ActivityFeed
  settings: Pick<Settings, 'wakeReceiptSeconds' | 'wakeRetrySeconds'>
  stopping: AbortSignal
  brief(wake: Wake): Promise<string>
  /** Runs calls to the hub one after another, in the order in which things happened. */
  inOrder(job: () => Promise<unknown>): void
  lookAgainIn(ms: number): void
}

type State =
  /** Idle, or in a turn of the person's, which is none of the team's business. */
  | { is: 'apart' }
  | { is: 'waking'; turnId: string; rights: Rights; wakeId: string; deliveryIds: string[]; settle(): void }
  | { is: 'woken'; turnId: string | undefined; rights: Rights; deliveryIds: string[] }

const WAKE_MARK = /\(Bullpen wake ([0-9a-f]{12})\.\d+\)/g
const SILENCE: Outcome = { kind: 'completed', text: '' }
const WAKES_REMEMBERED = 100

/** Carries deliveries into a terminal while it is idle, and records the turns that they start. */
export class Wakes {
  readonly #terminal: Terminal
  readonly #around: Surroundings
  #state: State = { is: 'apart' }
  #wakeIds: string[] = []
  /** The rights of the last turn, if that was a woken one. */
  #inheritance: Rights | undefined
  #retryAt = 0

  constructor(terminal: Terminal, around: Surroundings) {
    this.#terminal = terminal
    this.#around = around
  }

  get woken(): boolean {
    return this.#state.is === 'woken'
  }

  get rights(): Rights {
    return this.#state.is === 'woken' ? this.#state.rights : 'write'
  }

  /** Call it only through `inOrder`. It costs no model call if nothing waits. */
  async look(): Promise<void> {
    if (this.#state.is !== 'apart' || !this.#terminal.idle || Date.now() < this.#retryAt) return
    const { hub, lookAgainIn } = this.#around
    const { turn, ...claimed } = await hub('turns.claim', {})
    if (claimed.dueInMs !== null) lookAgainIn(claimed.dueInMs)
    if (!turn) return
    const wake = { ...claimed, turn }
    const text = await this.#around.brief(wake)
    // The person may have sent a prompt meanwhile.
    if (this.#terminal.idle && wake.deliveries.length > 0) await this.#wake(wake, text)
    else await hub('turns.finish', { turnId: turn.id, outcome: SILENCE })
  }

  onPrompt(text: string): boolean {
    const state = this.#state
    const wakeId = [...text.matchAll(WAKE_MARK)].at(-1)?.[1]
    if (state.is === 'waking' && wakeId === state.wakeId) {
      const { turnId, rights, deliveryIds } = state
      this.#state = { is: 'woken', turnId, rights, deliveryIds }
      this.#inheritance = rights
      state.settle()
      this.#around.inOrder(() => this.#around.hub('turns.seen', { turnId, deliveryIds }))
      return true
    }
    if (wakeId && this.#wakeIds.includes(wakeId)) return false
    // The person has spoken, so the turn is theirs from here on.
    this.#inheritance = undefined
    this.#end(SILENCE)
    return true
  }

  onSelfStarted(): void {
    if (this.#state.is !== 'apart' || !this.#inheritance) return
    const state: State = { is: 'woken', turnId: undefined, rights: this.#inheritance, deliveryIds: [] }
    this.#state = state
    this.#around.inOrder(async () => {
      state.turnId = (await this.#around.hub('turns.continue', {})).turnId ?? undefined
    })
  }

  onTurnEnded(outcome: (turnId: string) => Promise<Outcome>): void {
    this.#retryAt = 0
    if (this.#state.is === 'woken') this.#end(outcome)
  }

  #end(outcome: Outcome | ((turnId: string) => Promise<Outcome>)): void {
    const state = this.#state
    if (state.is === 'apart') return
    this.#state = { is: 'apart' }
    if (state.is === 'waking') state.settle()
    this.#around.inOrder(async () => {
      if (!state.turnId) return
      await this.#around.hub('turns.finish', {
        turnId: state.turnId,
        seen: state.is === 'woken' ? state.deliveryIds : [],
        outcome: typeof outcome === 'function' ? await outcome(state.turnId) : outcome,
      })
    })
  }

  async #wake({ turn: { id: turnId, rights }, deliveries }: Wake, text: string): Promise<void> {
    const { hub, activity, settings, stopping, lookAgainIn } = this.#around
    const { signal: settled, abort: settle } = linkedAbort(stopping)
    const wakeId = randomUUID().slice(-12)
    this.#wakeIds = [...this.#wakeIds.slice(-WAKES_REMEMBERED), wakeId]
    this.#state = { is: 'waking', turnId, rights, wakeId, deliveryIds: deliveries.map(({ id }) => id), settle }
    activity.addWakes(deliveries)

    const failures: string[] = []
    for (const [index, route] of this.#terminal.routes.entries()) {
      try {
        // The mark is what the receipt is known by. It also keeps Claude Code from dropping the text as a repeat.
        await route.deliver(`${text}\n\n(Bullpen wake ${wakeId}.${index + 1})`, rights)
        if (await pause(settings.wakeReceiptSeconds * 1000, settled)) failures.push(`no receipt from ${route.name}`)
      } catch (error) {
        failures.push(`${route.name} failed (${oneLine(explain(error), 200)})`)
      }
      if (settled.aborted) return
    }

    settle()
    this.#state = { is: 'apart' }
    this.#retryAt = Date.now() + settings.wakeRetrySeconds * 1000
    const reason = storable(failures.join('; '))
    activity.add('status', `Not woken: ${reason}`)
    await hub('turns.unwoken', { turnId, reason })
    lookAgainIn(settings.wakeRetrySeconds * 1000)
  }
}
