import { getPull } from '../../forges/rules.ts'
import { BullpenError, explain } from '../../protocol/core/errors.ts'
import { describeSpend } from '../../protocol/features/spend/wording.ts'
import { commitAt } from '../../workspace/git/git.ts'
import { spawnOf } from './agents.ts'
import type { FollowUp } from './answers.ts'
import { follow } from './change.ts'
import { forgeOf, type IssueJob, type Job, onForge, tipOf } from './context.ts'
import { closeIssueWorktree, openIssueWorktree } from './files.ts'
import { isOver } from './issue.ts'
import { isFinal } from './machine.ts'
import { subjectOf, watch } from './pulls.ts'
import type { Halt, IssueEvent, MilestoneEvent } from './state.ts'
import { moveTask } from './tasks.ts'

// How an issue begins and ends, and how the milestone ends.

/** An unmerged pull request that an earlier milestone left on the branch is gone on from, so that there is no second. */
export async function setUp(job: IssueJob): Promise<IssueEvent> {
  const { setup, names, link } = job
  const { number } = job.issue
  const branch = names.branch(number)
  await link.hub('milestones.convene', { channel: names.channel(number) })
  // First, so that the issue's comments are heard while the rest is done, in time for the plan.
  await watch(job, 'issue', number)
  const earlier = await onForge(job, (forge) => forge.findPull(branch))
  const left =
    earlier?.state === 'open'
      ? await tipOf(job, branch)
      : earlier?.state === 'closed' && (await commitAt(setup.checkout, earlier.head))
  const workspace = await openIssueWorktree(job, left || (await tipOf(job, setup.base)))
  await link.hub('workflows.spawn', spawnOf(job, 'worker', { number, workspace }))
  await moveTask(job, 'claim')
  await onForge(job, async (forge) => forge.beginIssue?.(number))
  // On the local forge, the branch's return has reopened it.
  const now = earlier && (await onForge(job, (forge) => getPull(forge, earlier.number)))
  const pull = now?.state === 'open' ? { number: now.number, url: now.url } : null
  return { type: 'set-up', workspace, pull, pushed: now?.head ?? null }
}

export async function leave(job: IssueJob, isMerged: boolean): Promise<IssueEvent & { type: 'left' }> {
  const { link, names } = job
  const { number, pull, workspace } = job.issue
  if (pull) await link.hub('watches.remove', subjectOf(job, 'pr', pull.number))
  await link.hub('watches.remove', subjectOf(job, 'issue', number))
  if (isMerged) await onForge(job, (forge) => forge.closeIssue(number))
  await moveTask(job, isMerged ? 'finish' : 'cancel')
  await link.hub('workflows.dismiss', { names: [names.worker(number), names.reviewer(number)], archive: true })
  const kept = await closeIssueWorktree(job, isMerged).then(
    (ref) => ref && `Work that was not merged is saved in ${ref}.`,
    (error: unknown) => `Its worktree was not removed. ${explain(error)}`,
  )
  await follow(job, { state: isMerged ? 'landed' : 'dropped', detail: kept ?? '' })
  const board = workspace && (await link.hub('milestones.get', { id: link.id }))
  const usage = board?.issues.find((issue) => issue.number === number)?.usage
  const stays = !isMerged && pull?.url && `Its pull request is left as it is: ${pull.url}`
  return { type: 'left', words: [usage && `It took ${describeSpend(usage)}.`, kept, stays].filter(Boolean).join(' ') }
}

export async function fileFollowUps(job: Job, followUps: FollowUp[]): Promise<MilestoneEvent> {
  const { link, setup, names } = job
  const lines: string[] = []
  for (const [at, { title, body }] of followUps.entries()) {
    const issue = {
      key: `${link.id}/follow-up-${at}`,
      title,
      body: `${body}\n\nFiled by ${names.lead} after "${setup.name}".`,
    }
    try {
      const { number, url } = await onForge(job, (forge) => forge.fileIssue(issue))
      lines.push(`Filed #${number}: ${title}${url ? ` (${url})` : ''}`)
    } catch (error) {
      // A backlog that is not ours to write must not keep a finished milestone open.
      if (setup.repo || BullpenError.from(error).code !== 'forbidden') throw error
      lines.push(`Not filed: ${title}. ${explain(error)}\n${body}`)
    }
  }
  return { type: 'closed', words: lines.join('\n') }
}

export async function halt(job: Job, why: Halt): Promise<MilestoneEvent> {
  const { link, state } = job
  await link.hub('workflows.dismiss', { archive: isFinal(why) })
  const merged: number[] = []
  const words: string[] = []
  if (!isFinal(why)) {
    const paused = { state: 'open', detail: `Its milestone is ${why.status}.` } as const
    for (const issue of state.issues.filter((one) => !isOver(one))) await follow({ ...job, issue }, paused)
    return { type: 'halted', merged, words: '' }
  }
  for (const issue of state.issues.filter((one) => !isOver(one))) {
    try {
      if (issue.stage.at === 'queued') {
        await moveTask({ ...job, issue }, 'cancel')
        continue
      }
      // A merge may have been under way. An outage is not waited out, since a person is waiting.
      const { pull, stage, pushed } = issue
      const now = pull && (await getPull(await forgeOf(job), pull.number).catch(() => null))
      const isMerged = now ? now.state === 'merged' && now.base === state.base : stage.at === 'leave' && !stage.dropped
      if (isMerged) merged.push(issue.number)
      const left = await leave({ ...job, issue: { ...issue, pushed: now?.head ?? pushed } }, isMerged)
      if (issue.workspace) words.push(`#${issue.number}: ${left.words}`)
    } catch (error) {
      job.signal.throwIfAborted()
      words.push(`#${issue.number} was not cleared up. ${explain(error)}`)
    }
  }
  const { usage } = await link.hub('milestones.get', { id: link.id })
  return { type: 'halted', merged, words: [`In all it took ${describeSpend(usage)}.`, ...words].join('\n') }
}
