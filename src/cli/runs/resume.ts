import { existsSync, realpathSync } from 'node:fs'
import { checkoutRoot } from '../../config/home.ts'
import type { Run } from '../../protocol/features/runs/run.ts'
import { ensureHub } from '../hub/background.ts'
import { interruption } from '../shell/input.ts'
import { type Shell, UsageError } from '../shell/shell.ts'
import { assertBudget } from '../spend/budget.ts'
import { meansRun } from './attach.ts'
import { conclude, watchRun } from './watch.ts'

export interface ResumeFlags {
  maxTurns?: number
  budget?: string
  detach?: boolean
  report?: string
}

const RUNS_SEARCHED = 100

const isOver = ({ status }: Run) => status === 'completed' || status === 'cancelled'

export async function resumeRun(shell: Shell, id: string | undefined, flags: ResumeFlags): Promise<void> {
  const { maxTurns, budget, detach, report } = flags
  assertBudget(budget)
  await startIfUsed(shell)
  const found = id === undefined ? await latestHere(shell) : await shell.call('runs.get', { id })
  // A hub that starts again takes up its runs unasked, so this one may have finished by now.
  if (found.status === 'completed' && (maxTurns !== undefined || budget !== undefined)) {
    const run = await shell.call('runs.resume', { id: found.id, maxTurns, budget })
    return shell.result(run, () => `The run ${run.id} is completed, and has the new limits for a change request.`)
  }
  if (found.status === 'completed') return conclude(shell, found, report)
  const [last] = await shell.call('messages.list', { in: found.threadId, limit: 1, peek: true })
  const signal = interruption()
  const run = await shell.call('runs.resume', { id: found.id, maxTurns, budget })
  await watchRun(shell, run, { signal, onAbort: 'interrupt', after: last?.id, report, detach })
}

/** For plain `resume`: resumes a run if that is what is meant, and says whether it was. */
export async function resumeIfRun(
  shell: Shell,
  name: string | undefined,
  flags: ResumeFlags & { run?: string; all?: boolean },
): Promise<boolean> {
  const { run, all, maxTurns, budget, detach, report } = flags
  if (run !== undefined && (name !== undefined || all))
    throw new UsageError("Give only one of an agent's name, --all and --run.")
  if (name !== undefined && /^[0-9a-f]{1,6}$/i.test(name)) await startIfUsed(shell)
  const isRun = name === undefined ? !all : await meansRun(shell, name)
  if (isRun) await resumeRun(shell, run ?? name, flags)
  else if ([maxTurns, budget, detach, report].some((flag) => flag !== undefined)) {
    throw new UsageError('--max-turns, --budget, --detach and --report are for runs.')
  }
  return isRun
}

/** A home that has never had a hub has no run to resume either. */
async function startIfUsed(shell: Shell): Promise<void> {
  if (existsSync(shell.home.ownerCredential)) await ensureHub(shell)
}

async function latestHere(shell: Shell): Promise<Run> {
  const checkout = realpathSync(checkoutRoot(shell.cwd))
  const runs = await shell.call('runs.list', { limit: RUNS_SEARCHED })
  const here = runs.filter((run) => run.checkout === checkout || run.workspace?.root === checkout)
  const run = here.find((one) => !isOver(one)) ?? here[0]
  if (run) return run
  throw new UsageError(`There is no run to resume in ${checkout}.`, "Give a run's id, an agent's name or --all.")
}
