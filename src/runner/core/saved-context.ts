import { existsSync, mkdirSync, readFileSync, rmSync, writeFileSync } from 'node:fs'
import { dirname } from 'node:path'
import { z } from 'zod'
import type { Session, SessionEvent } from '../../harnesses/harness.ts'

const Header = z.object({ sessionId: z.string() })

/** What a feature has told a context, kept while its session is closed so that a parked agent is not told it all again. */
export class SavedContext<State> {
  readonly #file: string
  readonly #schema: z.ZodType<State>
  #sessionId: string | undefined

  constructor(file: string, schema: z.ZodType<State>) {
    this.#file = file
    this.#schema = schema
  }

  /** Gives what was saved of this session, if it is being resumed. */
  take({ id, resumed }: Pick<Session, 'id' | 'resumed'>): State | undefined {
    this.#sessionId = id
    if (!existsSync(this.#file)) return undefined
    const text = readFileSync(this.#file, 'utf8')
    // After a crash nobody knows what the context holds, and all is told again.
    rmSync(this.#file)
    const saved: unknown = JSON.parse(text)
    return resumed && Header.parse(saved).sessionId === id ? this.#schema.parse(saved) : undefined
  }

  /** Does nothing unless `take` has named the session. */
  save(state: object | undefined): void {
    if (!this.#sessionId || !state) return
    mkdirSync(dirname(this.#file), { recursive: true, mode: 0o700 })
    writeFileSync(this.#file, JSON.stringify({ sessionId: this.#sessionId, ...state }), { mode: 0o600 })
  }
}

/** Whether the context may have lost what it was told. A harness need not keep the prompt of a turn that failed. */
export function losesContext(event: SessionEvent): boolean {
  if (event.type === 'turn-ended') return event.outcome.kind === 'failed'
  return event.type === 'compacted' || event.type === 'exited'
}
