import type { MergeRequest, MergeResult } from '../../forges/forge.ts'
import { refusal } from '../../forges/rules.ts'
import { oneLine } from '../../lib/text.ts'
import type { ChangeState } from '../../protocol/features/changes/change.ts'
import type { Landing } from '../change/candidate.ts'
import { land } from '../change/queue.ts'
import { bullets } from '../engine/briefs.ts'
import { titleOf } from './board.ts'
import { branchOf, type IssueJob, known } from './context.ts'
import { footingIn, useOf } from './files.ts'
import { stands, waitsToMerge } from './issue.ts'
import type { IssueState, Stage } from './state.ts'

// An issue's work is a change. This is where the two meet.

const WITH_THE_WORKER: Stage['at'][] = ['plan', 'plan-review', 'implement', 'escalate', 'help']

function stateOf(issue: IssueState): ChangeState {
  if (waitsToMerge(issue)) return 'ready'
  if (WITH_THE_WORKER.includes(issue.stage.at)) return 'open'
  return issue.stage.at === 'merge' || stands(issue.approved, issue) ? 'queued' : 'checking'
}

/** Tells the hub how the issue's change stands: by default, as its stage has it. */
export async function follow(job: IssueJob, given?: { state: ChangeState; detail: string }): Promise<string | null> {
  const { link, setup, names, state, issue } = job
  const { workspace, stage, gated } = issue
  if (!workspace) return null
  const why = 'trouble' in stage ? stage.trouble : 'setback' in stage ? stage.setback : null
  const { id } = await link.hub('changes.follow', {
    ...{ root: workspace.root, origin: useOf(job).origin, branch: branchOf(job), onForge: setup.repo !== null },
    author: names.worker(issue.number),
    title: `#${issue.number} ${titleOf(setup, issue, 200)}`,
    ...(given ?? { state: stateOf(issue), detail: why ? oneLine(`${why.reason}. ${why.details}`, 300) : '' }),
    commit: (stage.at === 'leave' ? stage.commit : gated?.head) ?? null,
    verified: given?.state === 'landed' && state.settings.checks.length > 0 && !gated?.isUnverified,
  })
  return id
}

export function throughQueue(job: IssueJob): MergeRequest['land'] {
  return async (as) => {
    const { head, patchId = '' } = known(job.issue.gated)
    const candidate = footingIn(job).then(({ branch, since }) => {
      return { use: useOf(job), branch, base: job.setup.base, since, head, patchId, named: [], as }
    })
    const landing = await land(job.machine, candidate)
    if (!landing) throw job.signal.reason
    const setback = landing.type === 'refused' ? landing.setback : undefined
    await job.link.hub('changes.note', {
      root: known(job.issue.workspace).root,
      stage: 'queue',
      checks: landing.checks,
      setback,
    })
    return mergeResultOf(landing)
  }
}

export function mergeResultOf(landing: Landing): MergeResult {
  if (landing.type === 'landed') return { merged: true, commit: landing.commit }
  if (landing.type === 'held') return refusal(landing.hasLapsed ? 'behind' : 'checkout', landing.reason)
  const suspects = bullets(
    landing.suspects.map(({ commit, subject }) => `${commit.slice(0, 7)} ${JSON.stringify(oneLine(subject, 100))}`),
  )
  const since = suspects && `\nWhat has reached the base since, the likeliest cause first:\n${suspects}`
  return refusal(landing.conflicts ? 'conflict' : 'ci', `It did not land: ${landing.setback.reason}.${since}`)
}
