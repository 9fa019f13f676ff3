import { linesOf } from './files.ts'

/** The lines of each memory file that one context holds. */
export class Seen {
  readonly #files = new Map<string, Set<string>>()
  readonly #erasers: ((text: string) => string)[] = []

  has(path: string): boolean {
    return this.#files.has(path)
  }

  /** How a text differs from what was seen of that file. */
  news(path: string, text: string): { added: string[]; removed: string[] } {
    const before = this.#files.get(path) ?? new Set()
    const now = new Set(linesOf(text))
    return {
      added: [...now].filter((line) => !before.has(line)),
      removed: [...before].filter((line) => !now.has(line)),
    }
  }

  set(path: string, text: string): void {
    this.#files.set(path, new Set(linesOf(text)))
  }

  add(path: string, text: string): void {
    this.#files.set(path, new Set([...(this.#files.get(path) ?? []), ...linesOf(text)]))
  }

  clear(): void {
    this.#files.clear()
  }

  /** The context is still told which of its lines no longer hold, but their words are not written to disk again. */
  withhold(erase: (text: string) => string): void {
    this.#erasers.push(erase)
  }

  toJSON(): Record<string, string> {
    const saved = (lines: Set<string>) => this.#erasers.reduce((text, erase) => erase(text), [...lines].join('\n'))
    return Object.fromEntries([...this.#files].map(([path, lines]) => [path, saved(lines)]))
  }
}
