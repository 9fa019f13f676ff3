import { linesOf } from './files.ts'

/** The lines of each memory file that one context holds. */
export class Seen {
  readonly #files = new Map<string, Set<string>>()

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

  toJSON(): Record<string, string> {
    return Object.fromEntries([...this.#files].map(([path, lines]) => [path, [...lines].join('\n')]))
  }
}
