import { mkdtempSync, writeFileSync } from 'node:fs'
import { tmpdir } from 'node:os'
import { join } from 'node:path'
import which from 'which'
import { shellWord } from '../../lib/text.ts'
import { processTable, withDescendants } from '../../workspace/exec/process-table.ts'
import type { Sandbox } from '../../workspace/sandbox/sandbox.ts'
import { ShellShim, unsetting } from '../shell-shim.ts'

/** Gemini wraps a command so as to note its background jobs, in a file that the sandbox would not let it write. */
const UNWRAP = `before='"$_bgpids_file"'"' EXIT
"
after='
)
__code=$?
exit $__code'
case $command in *"$before"*"$after") command=\${command#*"$before"}; command=\${command%"$after"} ;; esac`

/** Gemini runs the first `bash` on its PATH, so the shim's directory has to come first there. */
export function geminiShim(sandbox: Sandbox, unset: string[]): ShellShim | undefined {
  const shell = which.sync('bash', { path: sandbox.outerPath, nothrow: true })
  return shell ? ShellShim.into(sandbox, { shell, unset, unwrap: UNWRAP, hidesExitCode: true }) : undefined
}

/** With no shim, a `bash` that only takes these variables away again. Gives its directory, which the caller removes. */
export function forgetfulShell(path: string, unset: string[]): string | undefined {
  const shell = unset.length > 0 && which.sync('bash', { path, nothrow: true })
  if (!shell) return undefined
  const directory = mkdtempSync(join(tmpdir(), 'bullpen-shell-'))
  writeFileSync(join(directory, 'bash'), `#!/bin/sh\n${unsetting(unset)}\nexec ${shellWord(shell)} "$@"\n`, {
    mode: 0o700,
  })
  return directory
}

/** A script that starts Gemini may have changed its PATH. The work is done by a process that Gemini starts again. */
export async function findsShim(pid: number, shim: ShellShim): Promise<boolean> {
  const family = withDescendants(await processTable(), (entry) => entry.pid === pid)
  const worker = family.find(({ environment }) => environment.includes('GEMINI_CLI_NO_RELAUNCH=')) ?? family[0]
  const [, path] = /(?:^|\0)PATH=([^\0]*)/.exec(worker?.environment.replace(/ (?=\w+=)/g, '\0') ?? '') ?? []
  return path !== undefined && which.sync('bash', { path, nothrow: true }) === shim.program
}
