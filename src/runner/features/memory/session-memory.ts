import { z } from 'zod'
import type { Session, SessionEvent } from '../../../harnesses/harness.ts'
import type { BriefingContext } from '../../core/briefing.ts'
import type { AgentContext, SessionHooks } from '../../core/feature.ts'
import { losesContext, SavedContext } from '../../core/saved-context.ts'
import { OpenMemory } from './open-memory.ts'

const Saved = z.object({ turns: z.int(), seen: z.record(z.string(), z.string()) })
type Saved = z.infer<typeof Saved>

/** Tells one session what its memory holds, and reminds it to add to that. If the memory fails, it does without. */
export class SessionMemory implements SessionHooks {
  readonly #agent: AgentContext
  readonly #file: SavedContext<Saved>
  /** Opened at the first wake, so that a spawn does not pay for it. */
  #memory: OpenMemory | undefined
  /** What a resumed context holds, until then. */
  #saved: Saved | undefined
  #turns = 0
  #compacted = false

  constructor(agent: AgentContext) {
    this.#agent = agent
    this.#file = new SavedContext(`${agent.machine.skills.sessionDirectory(agent.memberId)}.json`, Saved)
  }

  onOpened(session: Pick<Session, 'id' | 'resumed'>): void {
    this.#saved = this.#file.take(session)
  }

  async section(context: BriefingContext): Promise<string | undefined> {
    // What joins a running turn can go unseen, so it is given nothing that would count as told.
    if (context.joins) return undefined
    const { machine, memberId } = this.#agent
    this.#compacted ||= context.fresh && this.#memory !== undefined
    const texts = await this.#open(context.fresh)
      .brief(context)
      .catch((error: unknown): string[] => {
        machine.log.warn({ err: error, agent: memberId }, 'memory or skills failed')
        return []
      })
    if (this.#isTimeToRemind()) texts.push(context.prompts('learning/reminder'))
    return texts.join('\n\n')
  }

  observe(event: SessionEvent): void {
    if (event.type === 'received') this.#memory?.copyPreferences()
    if (event.type === 'turn-ended') this.#memory?.pickUp()
    if (event.type === 'compacted') this.#compacted = true
    if (!losesContext(event)) return
    this.#saved = undefined
    this.#memory?.seen.clear()
  }

  async close(): Promise<void> {
    try {
      this.#file.save(this.#memory ? { turns: this.#turns, seen: this.#memory.seen } : this.#saved)
    } finally {
      await this.#memory?.close()
    }
  }

  #open(fresh: boolean): OpenMemory {
    this.#memory ??= new OpenMemory(this.#agent)
    if (fresh) this.#memory.seen.clear()
    if (this.#saved) {
      for (const [path, text] of Object.entries(this.#saved.seen)) this.#memory.seen.set(path, text)
      this.#turns = this.#saved.turns
      this.#saved = undefined
    }
    return this.#memory
  }

  #isTimeToRemind(): boolean {
    const { memoryReminderTurns: every } = this.#agent.machine.settings
    const isTime = every > 0 && (++this.#turns >= every || this.#compacted)
    if (isTime) this.#turns = 0
    this.#compacted = false
    return isTime
  }
}
