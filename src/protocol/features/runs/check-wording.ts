import type { CheckResult } from './evidence.ts'

/** A result in a word or two. */
export function verdictOf({
  exitCode,
  timedOut,
  stoppedFrom,
}: Pick<CheckResult, 'exitCode' | 'timedOut' | 'stoppedFrom'>): string {
  if (stoppedFrom) return 'was stopped by the sandbox'
  if (timedOut) return 'timed out'
  if (exitCode === null) return 'was killed'
  return exitCode === 0 ? 'passed' : `failed (exit ${exitCode})`
}
