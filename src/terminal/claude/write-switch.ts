import { existsSync, mkdirSync, renameSync, symlinkSync } from 'node:fs'
import { join } from 'node:path'
import type { Rights } from '../../protocol/core/fields.ts'

/** The user's settings can name more writable paths while the session runs. */
const SPARE_LINKS = 8

/**
 * Makes a running Claude Code's sandbox read-only and back. In a terminal it reads our settings only once, but on Linux
 * it resolves each `denyWrite` entry anew for every command. So these entries are links, which we point.
 */
export class WriteSwitch {
  readonly links: string[]
  /** Where a link points while it closes nothing. */
  readonly #directory: string
  readonly #targets: string[] = []

  /** No command may be able to write in `directory`. `count` is how many paths there are to close. */
  constructor(directory: string, count: number) {
    this.#directory = directory
    this.links = Array.from({ length: count + SPARE_LINKS }, (_, at) => join(directory, String(at)))
    mkdirSync(directory, { recursive: true })
    this.to('write', [])
  }

  /** False if there are more writable paths than it can close. */
  to(rights: Rights, writable: string[]): boolean {
    const closed = rights === 'read' ? writable.filter((path) => existsSync(path)) : []
    for (const [at, link] of this.links.entries()) {
      const target = closed[at] ?? this.#directory
      if (target === this.#targets[at]) continue
      symlinkSync(target, `${link}.new`)
      renameSync(`${link}.new`, link)
      this.#targets[at] = target
    }
    return closed.length <= this.links.length
  }
}
