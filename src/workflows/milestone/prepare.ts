import { realpathSync } from 'node:fs'
import type { Forge, PlannedIssue } from '../../forges/forge.ts'
import { dispatcherSetup } from '../../forges/index.ts'
import { installedHarnesses } from '../../harnesses/index.ts'
import { count } from '../../lib/text.ts'
import { BullpenError } from '../../protocol/core/errors.ts'
import type { IssueText, MilestoneRequest, MilestoneSetup } from '../../protocol/features/milestones/milestone.ts'
import { parseBudget } from '../../protocol/features/spend/spend.ts'
import { prepare } from '../../runner/core/launch.ts'
import type { Machine } from '../../runner/machine/machine.ts'
import { checksAt } from '../../workspace/checks/detect.ts'
import { cut } from '../engine/briefs.ts'
import { forgesOf } from '../forges/index.ts'
import { bytesOf, ISSUES_BYTES, MOST_ISSUES, titleCharacters } from './bounds.ts'
import { inOrder, listed } from './order.ts'

const BODY_CHARACTERS = 30_000

/** Checks that a milestone could work here, reads its issues and fixes its settings. It changes nothing. */
export async function prepareMilestone(machine: Machine, request: MilestoneRequest): Promise<MilestoneSetup> {
  const { cwd, harness, backlog, repo, name, autoMerge } = request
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
  if (backlog && repo) throw new BullpenError('invalid_input', 'Give either a backlog or a repository.')

  const forge = await forgesOf(machine).open(root, { backlog, repo })
  const checkout = realpathSync(await forge.checkout())
  const base = await forge.baseBranch()
  await forge.fetch(base)
  const { issues, warnings } = await workable(forge, name)
  const { commands: checks, directory: checksIn } = checksAt(checkout, worker.spec.cwd, settings.checks)
  if (checks.length === 0) warnings.push('No checks were found, so only review stands before a merge. Set `checks`.')
  return {
    ...{ name, project: worker.project.name, root, checkout, repo: forge.repo, base, issues },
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

/** The open issues, less those that wait for one which this milestone will not close. */
export async function workable(
  forge: Pick<Forge, 'milestone' | 'issues'>,
  name: string,
): Promise<{ issues: IssueText[]; warnings: string[] }> {
  const all = await forge.milestone(name)
  const { ordered, circular } = inOrder(all.filter(({ state }) => state === 'open'))
  if (circular.length > 0) {
    const message = `There is a circle of dependencies among ${listed(circular.map(({ number }) => number))}.`
    throw new BullpenError('invalid_input', message, 'Take one of them away.')
  }
  const outside = [...new Set(ordered.flatMap(({ dependsOn }) => dependsOn))].filter(
    (one) => !all.some(({ number }) => number === one),
  )
  const others = outside.length > 0 ? await forge.issues(outside) : []
  const closed = [...all, ...others].flatMap((one) =>
    one instanceof BullpenError || one.state === 'open' ? [] : one.number,
  )

  const kept: PlannedIssue[] = []
  const warnings: string[] = []
  for (const issue of ordered) {
    const dependsOn = issue.dependsOn.filter((one) => !closed.includes(one))
    const unmet = dependsOn.filter((one) => !kept.some(({ number }) => number === one))
    if (unmet.length === 0) kept.push({ ...issue, dependsOn })
    else
      warnings.push(
        `#${issue.number} is left out: it depends on ${listed(unmet)}, which this milestone will not close.`,
      )
  }
  if (kept.length === 0)
    throw new BullpenError(
      'not_found',
      `The milestone "${name}" has no open issue to work on.`,
      warnings.join(' ') || null,
    )
  if (kept.length > MOST_ISSUES)
    throw new BullpenError(
      'limit_exceeded',
      `"${name}" has ${count(kept.length, 'open issue')}, and the limit is ${MOST_ISSUES}.`,
      'Split it into smaller milestones.',
    )

  const { issues, characters } = withinOneRequest(kept)
  const long = kept.filter(({ body }) => body.trim().length > characters).map(({ number }) => number)
  if (long.length > 0) warnings.push(`Agents are given only the first ${characters} characters of ${listed(long)}.`)
  for (const { number } of kept.filter(({ trusted }) => !trusted))
    warnings.push(`#${number} was written by someone without write access. Read it before you approve the plan.`)
  return { issues, warnings }
}

/** The longest bodies are cut to one length, so that short ones leave their room to the others. */
function withinOneRequest(
  all: PlannedIssue[],
  characters = BODY_CHARACTERS,
): { issues: IssueText[]; characters: number } {
  const issues = all.map(({ number, title, body, url, dependsOn, trusted }) => ({
    ...{ number, url, dependsOn, trusted },
    title: cut(title, titleCharacters(all.length)),
    body: cut(body, characters),
  }))
  const share = ISSUES_BYTES / bytesOf(issues)
  return share >= 1 ? { issues, characters } : withinOneRequest(all, Math.floor(characters * share))
}
