import { BullpenError } from '../protocol/core/errors.ts'
import type { Problem } from '../protocol/features/memory/memory.ts'
import { stampOf } from '../workspace/stamps.ts'

/** One look at the files that make up someone's skills: what was wrong, and how to tell cheaply that they have changed. */
export class Survey {
  readonly problems: Problem[] = []
  /** The files that could not be read. */
  readonly broken = new Set<string>()
  readonly #stamps = new Map<string, string>()

  /** Call it before reading the file or listing the folder, whether or not that exists. */
  note(path: string): void {
    this.#stamps.set(path, stampOf(path))
  }

  get outdated(): boolean {
    for (const [path, stamp] of this.#stamps) if (stampOf(path) !== stamp) return true
    return false
  }

  /** One bad file hides no other. */
  attempt<T>(path: string, read: () => T): T | undefined {
    this.note(path)
    try {
      return read()
    } catch (error) {
      const { message, hint } = BullpenError.from(error)
      this.problems.push({ message, cure: hint ?? 'Correct the file.' })
      this.broken.add(path)
      return undefined
    }
  }
}
