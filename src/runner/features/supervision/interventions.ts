import { randomUUID } from 'node:crypto'
import type { Session } from '../../../harnesses/harness.ts'
import { quote } from '../../../protocol/core/envelope.ts'
import { HUB_NAME } from '../../../protocol/core/names.ts'
import type { Whisper } from '../../../protocol/features/supervision/supervision.ts'
import type { ActivityFeed } from '../../core/activity-feed.ts'
import type { HubCall } from '../../core/hub-call.ts'
import type { Prompts } from '../../machine/prompts.ts'

interface Surroundings {
  hub: HubCall
  prompts: Prompts
  activity: ActivityFeed
  /** Called when a turn has been told to stop, in case the harness cannot or will not. */
  onInterrupt?(turnId: string): void
}

/** Carries out what the hub orders for one running turn: whispers, and an interrupt. */
export class Orders {
  readonly #session: Session
  readonly #around: Surroundings
  /** The whispers in each prompt that the harness has been given and has not taken in. */
  readonly #unheard = new Map<string, string[]>()
  #interrupted = false

  constructor(session: Session, around: Surroundings) {
    this.#session = session
    this.#around = around
  }

  get isWhispering(): boolean {
    return this.#unheard.size > 0
  }

  /** Says whether the turn may go on. */
  async obey(turnId: string): Promise<boolean> {
    const { interrupt, whispers } = await this.#around.hub('supervision.orders', { turnId })
    if (interrupt && !this.#interrupted) {
      this.#interrupted = true
      this.#session.interrupt?.()
      this.#around.onInterrupt?.(turnId)
    }
    if (interrupt || !this.#session.steer) return !interrupt
    const id = randomUUID()
    const text = this.wording(id, whispers)
    if (!text) return true
    this.#session.steer({ id, text })
    this.#around.activity.add('status', 'Whisper handed to the harness')
    return true
  }

  /** The text with which the prompt of this id brings those of the whispers that are not on their way already. */
  wording(promptId: string, whispers: Whisper[] = []): string | undefined {
    const sent = [...this.#unheard.values()].flat()
    const fresh = whispers.filter(({ id }) => !sent.includes(id))
    if (fresh.length === 0) return undefined
    this.#unheard.set(
      promptId,
      fresh.map(({ id }) => id),
    )
    const word = ({ from, text }: Whisper) =>
      from === HUB_NAME
        ? this.#around.prompts('whisper', { text })
        : this.#around.prompts('whisper-person', { from, text: quote(text) })
    return fresh.map(word).join('\n\n')
  }

  async onReceived(promptId: string): Promise<void> {
    const ids = this.#unheard.get(promptId)
    if (!ids) return
    await this.#around.hub('supervision.heard', { ids })
    this.#unheard.delete(promptId)
  }
}
