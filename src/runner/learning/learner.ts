import { existsSync, mkdirSync, readFileSync, rmSync, writeFileSync } from 'node:fs'
import { dirname } from 'node:path'
import { z } from 'zod'
import type { Session, SessionEvent } from '../../harnesses/harness.ts'
import type { AgentSpec } from '../../protocol/core/agent.ts'
import { bodyOf } from '../../protocol/core/envelope.ts'
import type { Whose } from '../../protocol/features/memory/memory.ts'
import type { Occasion } from '../briefers.ts'
import type { Companion } from '../companions.ts'
import { Recollection } from '../features/memory/session-memory.ts'
import { Shelf } from '../features/skills/session-skills.ts'
import { holderOf, type Learning } from './libraries.ts'

/** What a context holds, kept while its session is closed so that a parked agent is not told it all again. */
const Bookmark = z.object({
  sessionId: z.string(),
  turns: z.int(),
  seen: z.record(z.string(), z.string()),
  told: z.array(z.string()),
})

/** How skills reach the model: through its harness, or through its briefings. */
export type Handing = 'natively' | 'in-briefings' | 'in-terminal'

/** One session's memory and skills. Nothing here fails: what goes wrong is logged, and the agent does without. */
export class Learner implements Companion {
  readonly #machine: Learning
  readonly #memberId: string
  readonly #whose: Whose
  readonly #directory: string
  readonly #shelf: Shelf | undefined
  #recollection: Recollection | undefined
  #sessionId: string | undefined
  #bookmark: z.infer<typeof Bookmark> | undefined
  #turnId: string | undefined
  #turns = 0
  #compacted = false
  #closed = false

  static of(machine: Learning, agent: { memberId: string; spec: AgentSpec }, handing: Handing): Learner | undefined {
    return agent.spec.memory === 'none' ? undefined : new Learner(machine, agent.memberId, agent.spec, handing)
  }

  private constructor(machine: Learning, memberId: string, spec: AgentSpec, handing: Handing) {
    this.#machine = machine
    this.#memberId = memberId
    this.#whose = {
      agentId: memberId,
      directory: spec.origin ?? spec.cwd,
      role: spec.role,
      shared: spec.memory === 'shared',
    }
    // A terminal can open before the headless session has closed.
    this.#directory = machine.skills.sessionDirectory(handing === 'in-terminal' ? `${memberId}.terminal` : memberId)
    try {
      this.#shelf = new Shelf(machine, holderOf(machine, this.#whose), this.#directory, handing === 'natively')
    } catch (error) {
      this.#report(error)
    }
  }

  get skillsRoot(): string | undefined {
    return this.#shelf && this.#directory
  }

  onOpened({ id, resumed }: Pick<Session, 'id' | 'resumed'>): void {
    this.#sessionId = id
    try {
      if (!existsSync(this.#bookmarkFile)) return
      const text = readFileSync(this.#bookmarkFile, 'utf8')
      // After a crash nobody knows what the context holds, and all is told again.
      rmSync(this.#bookmarkFile)
      const bookmark = Bookmark.parse(JSON.parse(text))
      if (resumed && bookmark.sessionId === id) this.#bookmark = bookmark
    } catch (error) {
      this.#report(error)
    }
  }

  async brief(occasion: Occasion): Promise<string | undefined> {
    const { wake, fresh, prompts } = occasion
    // What joins a running turn can go unseen, so it is given nothing that would count as told.
    if (wake.turn.id === this.#turnId || this.#closed) return undefined
    this.#compacted ||= fresh && this.#turnId !== undefined
    this.#turnId = wake.turn.id
    const task = wake.deliveries.map(({ message }) => `${message.title ?? ''} ${bodyOf(message)}`).join('\n')
    const subject = task.replaceAll(`@${wake.turn.member}`, '')
    const recollection = this.#recollect(fresh)
    const sections = await Promise.allSettled([
      recollection.brief(occasion, subject),
      this.#shelf?.brief(occasion, subject),
    ])
    const texts = sections.flatMap((one) => (one.status === 'fulfilled' ? one.value : this.#report(one.reason)) ?? [])
    if (this.#isTimeToRemind()) texts.push(prompts('learning/reminder'))
    // A terminal sends us no events.
    if (this.#sessionId === undefined) {
      recollection.copyPreferences()
      recollection.pickUp()
    }
    return texts.join('\n\n') || undefined
  }

  observe(event: SessionEvent): void {
    if (event.type === 'skill-used') this.#shelf?.onUsed(event.name)
    if (event.type === 'received') this.#recollection?.copyPreferences()
    if (event.type === 'turn-ended') this.#recollection?.pickUp()
    if (event.type === 'compacted') this.#compacted = true
    // The harness may not have kept the prompt of a turn that failed.
    if (
      event.type === 'compacted' ||
      event.type === 'exited' ||
      (event.type === 'turn-ended' && event.outcome.kind === 'failed')
    )
      this.#forget()
  }

  async close(): Promise<void> {
    if (this.#closed) return
    this.#closed = true
    try {
      rmSync(this.#directory, { recursive: true, force: true })
      this.#saveBookmark()
    } catch (error) {
      this.#report(error)
    }
    await this.#recollection?.close()
  }

  /** The memory is opened at the first wake, so that a spawn does not pay for it. */
  #recollect(fresh: boolean): Recollection {
    this.#recollection ??= new Recollection(this.#machine, this.#memberId, this.#whose)
    const bookmark = this.#bookmark
    if (fresh) this.#forget()
    if (bookmark) {
      for (const [path, text] of Object.entries(bookmark.seen)) this.#recollection.seen.set(path, text)
      for (const fact of bookmark.told) this.#shelf?.told.add(fact)
      this.#turns = bookmark.turns
      this.#bookmark = undefined
    }
    return this.#recollection
  }

  #forget(): void {
    this.#bookmark = undefined
    this.#recollection?.seen.clear()
    this.#shelf?.told.clear()
  }

  #isTimeToRemind(): boolean {
    const { memoryReminderTurns: every } = this.#machine.settings
    const isTime = every > 0 && (++this.#turns >= every || this.#compacted)
    if (isTime) this.#turns = 0
    this.#compacted = false
    return isTime
  }

  get #bookmarkFile(): string {
    return `${this.#directory}.json`
  }

  #saveBookmark(): void {
    const sessionId = this.#sessionId
    const seen = this.#recollection?.seen
    const bookmark = seen
      ? { sessionId, turns: this.#turns, seen, told: [...(this.#shelf?.told ?? [])] }
      : this.#bookmark
    if (!sessionId || !bookmark) return
    mkdirSync(dirname(this.#bookmarkFile), { recursive: true, mode: 0o700 })
    writeFileSync(this.#bookmarkFile, JSON.stringify(bookmark), { mode: 0o600 })
  }

  #report(error: unknown): undefined {
    this.#machine.log.warn({ err: error, agent: this.#memberId }, 'memory or skills failed')
    return undefined
  }
}
