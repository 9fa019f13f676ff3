import { mkdirSync, readFileSync, rmSync } from 'node:fs'
import { dirname, join } from 'node:path'
import { z } from 'zod'
import { orUndefined } from '../../../lib/or-undefined.ts'
import { writePrivateFile } from '../../../lib/private-file.ts'
import { ContextCall } from '../../../protocol/core/agent.ts'

const Saved = z.object({ sessionId: z.string().optional(), calls: z.array(ContextCall) })

/**
 * An agent's compactions and clearings that wait for its turn to end. They are about a session on this machine, so
 * they are kept on its disk, where the next runner finds them.
 */
export class Scheduled {
  readonly #file: string
  #saved: z.infer<typeof Saved> = { calls: [] }

  constructor(directory: string, agentId: string) {
    this.#file = join(directory, `${encodeURIComponent(agentId)}.json`)
  }

  get next(): ContextCall | undefined {
    return this.#saved.calls[0]
  }

  /** What was asked of another session is not done to this one. */
  recover(sessionId: string | undefined): void {
    // A file that is missing or damaged must not keep the agent down.
    const saved = orUndefined(() => Saved.parse(JSON.parse(readFileSync(this.#file, 'utf8'))))
    if (saved && saved.sessionId === sessionId) this.#saved = saved
    else this.dropAll()
  }

  add(call: ContextCall, sessionId: string | undefined): void {
    this.#save({ sessionId, calls: [...this.#saved.calls, call] })
  }

  dropNext(): void {
    this.#save({ ...this.#saved, calls: this.#saved.calls.slice(1) })
  }

  dropAll(): void {
    this.#save({ calls: [] })
  }

  /** Memory comes first, so that a full disk cannot hold the agent's turns behind a request that is done. */
  #save(saved: z.infer<typeof Saved>): void {
    this.#saved = saved
    if (saved.calls.length === 0) {
      rmSync(this.#file, { force: true })
      return
    }
    mkdirSync(dirname(this.#file), { recursive: true, mode: 0o700 })
    writePrivateFile(this.#file, JSON.stringify(saved))
  }
}
