import { realpathSync } from 'node:fs'
import type { Forge } from '../../forges/forge.ts'
import { dispatcherSetup } from '../../forges/index.ts'
import { installedHarnesses } from '../../harnesses/index.ts'
import { oneLine } from '../../lib/text.ts'
import { BullpenError } from '../../protocol/core/errors.ts'
import type {
  MilestonePreview,
  MilestoneRequest,
  MilestoneSetup,
} from '../../protocol/features/milestones/milestone.ts'
import { parseBudget } from '../../protocol/features/spend/spend.ts'
import { prepare } from '../../runner/core/launch.ts'
import type { Machine } from '../../runner/machine/machine.ts'
import { checksAt } from '../../workspace/checks/detect.ts'
import { forgesOf } from '../forges/index.ts'
import { issuesOn, sift, workable } from './workable.ts'

/** So that the answer fits into one request. */
const MOST_LEFT_OUT = 1500

/** Checks that a milestone could work here, reads its issues and fixes its settings. It changes nothing. */
export async function prepareMilestone(machine: Machine, request: MilestoneRequest): Promise<MilestoneSetup> {
  const { cwd, harness, name, autoMerge } = request
  const worker = await prepare(machine, { cwd, harness, name: 'worker', role: 'worker' })
  const { root, settings, roles } = machine.project(worker.spec.cwd, { strictly: true })
  const other = installedHarnesses({ settings, root, path: machine.env.PATH }).find(
    (one) => one !== worker.spec.harness && one !== 'acp',
  )
  const reviewerHarness = request.reviewerHarness ?? roles.get('reviewer').harness ?? other ?? worker.spec.harness
  const [lead, reviewer] = await Promise.all([
    prepare(machine, { cwd, harness, name: 'lead', role: 'lead' }),
    prepare(machine, { cwd, harness: reviewerHarness, name: 'reviewer', role: 'reviewer' }),
  ])
  const budget = request.budget ?? settings.milestoneBudget ?? null
  if (budget) parseBudget(budget)

  const forge = await forgeFor(machine, root, request)
  const checkout = realpathSync(await forge.checkout())
  const base = await forge.baseBranch()
  await forge.fetch(base)
  const { issues, warnings } = workable(await issuesOn(forge, request), name)
  warnings.push(...(await forge.preflight(base)))
  const { commands: checks, directory: checksIn } = checksAt(checkout, worker.spec.cwd, settings.checks)
  if (checks.length === 0) warnings.push('No checks were found, so only review stands before a merge. Set `checks`.')
  return {
    ...{ name, project: worker.project.name, root, checkout, repo: forge.repo, base, issues, single: request.single },
    backlog: forge.backlog,
    dispatcher: dispatcherSetup(settings),
    warnings: [...new Set([...worker.warnings, ...lead.warnings, ...reviewer.warnings, ...warnings])],
    settings: {
      ...{ budget, autoMerge, checks, checksIn, rounds: settings.milestoneRounds, permissions: worker.permissions },
      parallel: request.parallel ?? settings.milestoneParallel,
      harnesses: { lead: lead.spec.harness, worker: worker.spec.harness, reviewer: reviewer.spec.harness },
    },
  }
}

/** What would be taken and what would not. It needs no harness, and stores nothing. */
export async function previewMilestone(machine: Machine, request: MilestoneRequest): Promise<MilestonePreview> {
  const forge = await forgeFor(machine, machine.project(request.cwd, { strictly: true }).root, request)
  const { kept, leftOut } = sift(await forge.milestone(request.name, { peek: true }))
  const titleOf = (wanted: number) => kept.find(({ number }) => number === wanted)?.title ?? `#${wanted}`
  const shown = leftOut.toSorted((a, b) => Number(b.unclear) - Number(a.unclear)).slice(0, MOST_LEFT_OUT)
  return {
    issues: kept.map(({ number, title, dependsOn }) => ({ number, title, dependsOn: dependsOn.map(titleOf) })),
    leftOut: shown.map(({ title, reason }) => ({ title: oneLine(title, 200), reason: oneLine(reason, 300) })),
    unlisted: leftOut.length - shown.length,
  }
}

function forgeFor(machine: Machine, root: string, { backlog, repo }: MilestoneRequest): Promise<Forge> {
  if (backlog && repo) throw new BullpenError('invalid_input', 'Give either a backlog or a repository.')
  return forgesOf(machine).open(root, { backlog, repo })
}
