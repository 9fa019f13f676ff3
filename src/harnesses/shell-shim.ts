import { randomUUID } from 'node:crypto'
import { accessSync, constants, rmSync } from 'node:fs'
import { basename, dirname, join } from 'node:path'
import { shellWord } from '../lib/text.ts'
import type { Rights } from '../protocol/core/fields.ts'
import { realPath } from '../workspace/paths.ts'
import type { Sandbox } from '../workspace/sandbox/sandbox.ts'

/** How one harness calls its shell. */
export interface ShellHabits {
  /** The shell that it would have used. */
  shell: string
  /** Variables that were set for the harness, and are not for its commands. */
  unset: string[]
  /** A shell pattern for the arguments of a call that it makes for itself, where no model has a say. */
  ownCall?: string
  /** Lines of shell that take the model's own text out of what the harness has wrapped it in, in `$command`. */
  unwrap?: string
  /** It reports no exit code, so a failed command has to print its own. */
  hidesExitCode?: boolean
}

/** What a failed command prints last, for a harness that reports no exit code. */
export const EXITED = 'Command exited with code:'
const ELSEWHERE = 'A command leaves the sandbox only from the directory that you started in. Name no other.'
const PASSES = 'passes'

/** Lines of shell that take these variables away. A name that no shell variable can have would end the script. */
export function unsetting(names: string[]): string {
  return names.flatMap((name) => (/^[A-Za-z_]\w*$/.test(name) ? `unset ${name}` : [])).join('\n')
}

/**
 * The shell of a harness that has no sandbox of its own. It runs each command in ours, whatever the harness's rules
 * say, unless we have left a pass for that very text.
 */
export class ShellShim {
  readonly sandbox: Sandbox
  /** It has the real shell's name, by which a harness knows the syntax. */
  readonly program: string
  readonly #habits: ShellHabits

  /** Gives none if programs cannot be run from the sandbox's directory. */
  static into(sandbox: Sandbox, habits: ShellHabits): ShellShim | undefined {
    const shim = new ShellShim(sandbox, habits)
    try {
      accessSync(shim.program, constants.X_OK)
      return shim
    } catch {
      return undefined
    }
  }

  private constructor(sandbox: Sandbox, habits: ShellHabits) {
    this.sandbox = sandbox
    this.#habits = habits
    this.program = join(sandbox.directory.path, 'shell', basename(habits.shell))
    this.beginTurn('read')
  }

  beginTurn(rights: Rights): void {
    const { directory } = this.sandbox
    rmSync(join(directory.path, PASSES), { recursive: true, force: true })
    directory.write(join('shell', basename(this.program)), this.#script(rights), 0o700)
  }

  /** Lets this text run outside the sandbox, once, in this turn. */
  async letOut(command: string): Promise<void> {
    await this.sandbox.privateGit.share()
    this.sandbox.directory.write(join(PASSES, `${randomUUID()}.pass`), command)
  }

  #script(rights: Rights): string {
    const { sandbox } = this
    const { unset, ownCall, unwrap = '', hidesExitCode } = this.#habits
    const shell = shellWord(this.#habits.shell)
    const asItIs = `exec ${shell} "$@"`
    const start = `#!/bin/sh\nPATH=\${PATH#${shellWord(`${dirname(this.program)}:`)}}\n${unsetting(unset)}`
    if (!sandbox.covers(rights)) return `${start}\n${asItIs}\n`
    const run = (program: string) =>
      hidesExitCode
        ? `${program} -c "$command" && exit; code=$?; printf '\\n%s\\n' "${EXITED} $code" >&2; exit $code`
        : `exec ${program} -c "$command"`
    // Of two shells that find one pass, only one can remove it.
    const leave = `for pass in ${shellWord(join(sandbox.directory.path, PASSES))}/*.pass; do
  [ -f "$pass" ] && [ "$(cat "$pass")" = "$(printf %s "$command")" ] && rm "$pass" 2>/dev/null || continue
  [ "$(pwd -P)" = ${shellWord(realPath(sandbox.options.workspace.cwd))} ] || { echo ${shellWord(ELSEWHERE)} >&2; exit 1; }
  ${run(shell)}
done`
    // With no option it is the interpreter of some script, such as one that starts the harness or a server.
    return `${start}
case "$*" in ${ownCall ? `${ownCall} | ` : ''}[!+-]*) ${asItIs} ;; esac
export PATH=${shellWord(sandbox.outerPath)}
for command; do :; done
${unwrap}
${rights === 'write' ? leave : ''}
${run(`${shellWord(sandbox.launcher)} ${shell}`)}
`
  }
}
