import type { CheckResult } from '../../protocol/features/runs/evidence.ts'

const RUNS_SCRIPTS = /^(npm|pnpm|yarn|bun|make)\b/
/** Some of those exit with a code of their own when a script's program is missing. */
export const NOT_FOUND =
  /^\S*sh: .*: (command )?not found$|^command not found: |\] Error 12[67]$|\bspawn (\S+ )?ENOENT$/m

export function cannotStart({ command, exitCode, output }: CheckResult): boolean {
  if (exitCode === 126 || exitCode === 127) return true
  return exitCode !== 0 && RUNS_SCRIPTS.test(command) && NOT_FOUND.test(output)
}
