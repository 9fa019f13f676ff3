import { parseInput } from '../../protocol/core/parse.ts'
import { RunRequest } from '../../protocol/features/runs/run.ts'
import type { Input } from '../../protocol/operations.ts'
import { ensureHub } from '../hub/background.ts'
import { asTyped, interruption, textOrStdin } from '../shell/input.ts'
import { type Shell, UsageError } from '../shell/shell.ts'
import { assertBudget } from '../spend/budget.ts'
import { watchRun } from './watch.ts'

export interface StartFlags extends Partial<Omit<Input<'runs.start'>, 'goal' | 'checks'>> {
  check?: string[]
  unverified?: boolean
  detach?: boolean
  report?: string
}

export async function startRun(shell: Shell, goal: string, flags: StartFlags): Promise<void> {
  const { check, unverified, detach, report, cwd = '.', on, ...rest } = flags
  if (check && unverified) throw new UsageError('Give either --check or --unverified.')

  const given = { ...rest, goal: await textOrStdin(goal), cwd: shell.path(cwd), checks: unverified ? [] : check }
  const request = asTyped(() => parseInput(RunRequest, given, 'run'))
  assertBudget(request.budget)

  await ensureHub(shell)
  // From here on there may be a run, which Ctrl-C must not leave going unseen.
  const signal = interruption()
  const run = await shell.during('Preparing the run', shell.call('runs.start', { ...request, on }))
  shell.warn(run.warnings)
  await watchRun(shell, run, { signal, onAbort: 'interrupt', report, detach })
}
