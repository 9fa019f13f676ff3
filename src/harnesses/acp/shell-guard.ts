import { randomUUID } from 'node:crypto'
import { accessSync, constants, mkdirSync, mkdtempSync, rmSync, writeFileSync } from 'node:fs'
import { tmpdir } from 'node:os'
import { basename, join } from 'node:path'
import { shellWord } from '../../lib/text.ts'
import type { Rights } from '../../protocol/core/fields.ts'
import { READ_ONLY_REASON } from '../harness.ts'

/**
 * For a machine with no sandbox: a shell that, in a read-only turn, runs only the commands that we have allowed. OpenCode
 * asks about each program in a command, and so not at all about one that has none, such as `> file`.
 */
export class ShellGuard {
  /** It has the real shell's name, by which an agent knows the syntax. */
  readonly program: string
  readonly #directory = mkdtempSync(join(tmpdir(), 'bullpen-shell-'))
  /** It exists in read-only turns, with a file for each command. */
  readonly #allowed = join(this.#directory, 'allowed')

  /** Gives none if programs cannot be run from the temporary directory. */
  static around(shell: string): ShellGuard | undefined {
    const guard = new ShellGuard(shell)
    try {
      accessSync(guard.program, constants.X_OK)
      return guard
    } catch {
      guard.remove()
      return undefined
    }
  }

  private constructor(shell: string) {
    this.program = join(this.#directory, basename(shell))
    const run = `exec ${shellWord(shell)} "$@"`
    const script = `#!/bin/sh
[ -d ${shellWord(this.#allowed)} ] || ${run}
for command; do :; done
for file in ${shellWord(this.#allowed)}/*; do
  [ -f "$file" ] && [ "$(cat "$file")" = "$(printf %s "$command")" ] && ${run}
done
echo ${shellWord(READ_ONLY_REASON)} >&2
exit 1
`
    writeFileSync(this.program, script, { mode: 0o700 })
  }

  beginTurn(rights: Rights): void {
    rmSync(this.#allowed, { recursive: true, force: true })
    if (rights === 'read') mkdirSync(this.#allowed)
  }

  /** For read-only turns. */
  allow(command: string): void {
    writeFileSync(join(this.#allowed, randomUUID()), command)
  }

  remove(): void {
    rmSync(this.#directory, { recursive: true, force: true })
  }
}
