import type { CheckResult } from './evidence.ts'

/** A result in a word or two. */
export function verdictOf({ exitCode, timedOut }: Pick<CheckResult, 'exitCode' | 'timedOut'>): string {
  if (timedOut) return 'timed out'
  if (exitCode === null) return 'was killed'
  return exitCode === 0 ? 'passed' : `failed (exit ${exitCode})`
}
