import { realpathSync } from 'node:fs'
import { BullpenError } from '../../protocol/core/errors.ts'
import { parseInput } from '../../protocol/core/parse.ts'
import { type Milestone, MilestoneRequest } from '../../protocol/features/milestones/milestone.ts'
import type { Input } from '../../protocol/operations.ts'
import { ensureHub } from '../hub/background.ts'
import { asTyped } from '../shell/input.ts'
import { type Shell, UsageError } from '../shell/shell.ts'
import { assertBudget } from '../spend/budget.ts'
import { showBoard, showPreview, showTerms } from './wording.ts'

export type StartFlags = Partial<Omit<Input<'milestones.start'>, 'name'>> & { dryRun?: boolean }
export type Limits = Pick<StartFlags, 'parallel' | 'budget'>

export async function start(
  shell: Shell,
  name: string,
  { cwd = '.', backlog, on, dryRun, ...flags }: StartFlags,
): Promise<void> {
  if (backlog && flags.repo) throw new UsageError('Give either --backlog or --repo.')
  const given = { ...flags, name, cwd: shell.path(cwd), backlog: backlog && shell.path(backlog) }
  const request = asTyped(() => parseInput(MilestoneRequest, given, 'milestone'))
  assertBudget(request.budget)
  await ensureHub(shell)
  if (dryRun) return shell.show('milestones.preview', { ...request, on }, showPreview)
  const milestone = await shell.during('Reading the issues', shell.call('milestones.start', { ...request, on }))
  shell.warn(milestone.warnings)
  shell.result(milestone, showTerms)
}

export async function halt(shell: Shell, how: 'pause' | 'stop', name: string | undefined): Promise<void> {
  await shell.show(`milestones.${how}`, { id: await meant(shell, name) }, showBoard)
}

export async function resume(shell: Shell, name: string | undefined, limits: Limits): Promise<void> {
  assertBudget(limits.budget)
  await ensureHub(shell)
  await shell.show('milestones.resume', { id: await meant(shell, name), ...limits }, showBoard)
}

/** The latest of the project that we are in; or, from elsewhere, the only one that is not over. */
export async function meant(shell: Shell, name: string | undefined): Promise<string> {
  const all = await shell.call('milestones.list', { limit: 100 })
  const here = `${realpathSync(shell.cwd)}/`
  const fits = (one: Milestone) => name === undefined || one.name.toLowerCase() === name.toLowerCase()
  const own = all.find((one) => here.startsWith(`${one.root}/`) && fits(one))
  if (own || name !== undefined) return own?.id ?? (name as string)
  const [only, another] = all.filter(({ status }) => status !== 'completed' && status !== 'stopped')
  if (only && !another) return only.id
  const hint =
    all.length > 0 ? 'Name one; `bullpen milestone list` shows them.' : 'Start one: `bullpen milestone start NAME`.'
  throw new BullpenError('not_found', 'This project has no milestone.', hint)
}
