import which from 'which'
import { processTable } from '../../workspace/process-table.ts'
import type { Sandbox } from '../../workspace/sandbox/sandbox.ts'
import { ShellShim } from '../shell-shim.ts'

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

/** A script that starts Gemini may have changed its PATH. The work is done by a process that Gemini starts again. */
export async function findsShim(pid: number, shim: ShellShim): Promise<boolean> {
  const table = await processTable()
  const family = table.filter((entry) => entry.pid === pid)
  for (const member of family) family.push(...table.filter(({ parent }) => parent === member.pid))
  const worker = family.find(({ environment }) => environment.includes('GEMINI_CLI_NO_RELAUNCH=')) ?? family[0]
  const [, path] = /(?:^|\0)PATH=([^\0]*)/.exec(worker?.environment.replace(/ (?=\w+=)/g, '\0') ?? '') ?? []
  return path !== undefined && which.sync('bash', { path, nothrow: true }) === shim.program
}
