import { randomUUID } from 'node:crypto'
import type { SessionEvent } from '../../../harnesses/harness.ts'
import { quote } from '../../../protocol/core/envelope.ts'
import { HUB_NAME } from '../../../protocol/core/names.ts'
import type { Whisper } from '../../../protocol/features/supervision/supervision.ts'
import type { BriefingContext } from '../../core/briefing.ts'
import type { SessionHooks, WatchedContext } from '../../core/feature.ts'

/** Carries the hub's whispers and interrupts into the running turn. */
export class Interventions implements SessionHooks {
  readonly #agent: WatchedContext
  /** The whispers in each prompt that the harness has been given and has not taken in. */
  readonly #unheard = new Map<string, string[]>()
  /** The supervisor's whispers wait for a tool call. One that came during the final answer would cost another model call. */
  #waiting: Whisper[] = []
  #runningCalls = 0
  #interrupted = false

  constructor(agent: WatchedContext) {
    this.#agent = agent
  }

  /** Whether a whisper is on its way into the running turn. */
  get isWhispering(): boolean {
    return this.#unheard.size + this.#waiting.length > 0
  }

  onTurnStarted(): void {
    this.#unheard.clear()
    this.#waiting = []
    this.#interrupted = false
  }

  glimpse({ type }: SessionEvent): void {
    if (type === 'turn-ended') [this.#runningCalls, this.#waiting] = [0, []]
    if (type === 'tool-result') this.#runningCalls = Math.max(0, this.#runningCalls - 1)
    if (type !== 'tool-call') return
    this.#runningCalls++
    this.#steer(this.#waiting.splice(0))
  }

  onPrompt(promptId: string, { wake }: BriefingContext): string | undefined {
    return this.#wording(promptId, wake.whispers ?? [])
  }

  async observe(event: SessionEvent): Promise<void> {
    if (event.type !== 'received' || !this.#agent.turnId()) return
    const ids = this.#unheard.get(event.promptId)
    this.#waiting = this.#waiting.filter(({ id }) => !ids?.includes(id))
    if (ids) await this.#agent.hub('supervision.heard', { ids })
    this.#unheard.delete(event.promptId)
  }

  /** Says whether the turn may go on. */
  async poll(): Promise<boolean> {
    const { hub, session } = this.#agent
    const turnId = this.#agent.turnId()
    if (!turnId) return true
    const { interrupt, whispers } = await hub('supervision.orders', { turnId })
    if (interrupt && !this.#interrupted) {
      this.#interrupted = true
      this.#agent.interrupt()
    }
    if (interrupt || !session.steer) return !interrupt
    const mayWait = this.#runningCalls === 0 && whispers.every(({ from }) => from === HUB_NAME)
    this.#waiting = mayWait ? whispers : []
    if (!mayWait) this.#steer(whispers)
    return true
  }

  #steer(whispers: Whisper[]): void {
    const id = randomUUID()
    const text = this.#wording(id, whispers)
    if (!text) return
    this.#agent.session.steer?.({ id, text })
    this.#agent.activity.add('status', 'Whisper handed to the harness')
  }

  /** The text with which the prompt of this id brings those of the whispers that are not on their way already. */
  #wording(promptId: string, whispers: Whisper[]): string | undefined {
    const { prompts } = this.#agent.machine
    const sent = [...this.#unheard.values()].flat()
    const fresh = whispers.filter(({ id }) => !sent.includes(id))
    if (fresh.length === 0) return undefined
    const ids = fresh.map(({ id }) => id)
    this.#unheard.set(promptId, ids)
    const word = ({ from, text }: Whisper) =>
      from === HUB_NAME ? prompts('whisper', { text }) : prompts('whisper-person', { from, text: quote(text) })
    return fresh.map(word).join('\n\n')
  }
}
