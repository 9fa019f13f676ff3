import { oneLine } from '../../lib/text.ts'
import type { CheckResult } from '../../protocol/features/runs/evidence.ts'
import type { RunSettings } from '../../protocol/features/runs/run.ts'
import { isStyleCheck } from '../../workspace/checks/detect.ts'
import { NOT_FOUND } from '../../workspace/checks/start.ts'

// What the checks' first results mean for a run.

/** The detected lint and type checks that fail before any work. */
export function excusedIn({ checksFrom }: RunSettings, baseline: CheckResult[]): string[] {
  if (checksFrom !== 'detected') return []
  return baseline.filter(({ command, exitCode }) => exitCode !== 0 && isStyleCheck(command)).map((one) => one.command)
}

export function whyNoStart({ isolation }: RunSettings, checks: CheckResult[]): string {
  const causes = checks.map(({ command, output }) => {
    const line = output.split('\n').find((one) => NOT_FOUND.test(one)) ?? output.split('\n').at(-1)
    return `\`${oneLine(command, 200)}\` cannot start${line ? ` (${oneLine(line, 200)})` : ''}.`
  })
  const where = isolation === 'worktree' ? ", in the run's worktree or by the setting `worktree_setup`" : ''
  return `${causes.join(' ')} Install what it needs${where}; if the command is wrong, cancel the run and start another.`
}
