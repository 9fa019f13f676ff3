import { explained, getPull, isStalled, reviewVerdict, short } from '../../forges/rules.ts'
import { pause } from '../../lib/signals.ts'
import { oneLine } from '../../lib/text.ts'
import { hasCode } from '../../protocol/core/errors.ts'
import { maskSecrets } from '../../protocol/core/secrets.ts'
import { isAncestor } from '../../workspace/git/git.ts'
import { textOf } from './board.ts'
import { sendComments } from './comments.ts'
import { branchOf, type IssueJob, known, onForge, pollSecondsOf, settingsOf, tipOf } from './context.ts'
import { isEdited } from './files.ts'
import type { IssueEvent, Stage } from './state.ts'

// A milestone's effects on a pull request. The forge makes each safe to repeat, by the keys given to it.

/** The dispatcher's news ends a wait for CI. This many of its polls apart, the forge is asked all the same. */
const POLLS_A_LOOK = 5

export function subjectOf({ setup }: IssueJob, kind: 'issue' | 'pr', number: number) {
  return { project: setup.project, subject: { kind, repo: setup.repo, target: `${number}` } }
}

export async function watch(job: IssueJob, kind: 'issue' | 'pr', number: number): Promise<void> {
  await job.link.hub('watches.add', {
    ...subjectOf(job, kind, number),
    channels: [job.names.channel(job.issue.number)],
  })
}

export async function publish(job: IssueJob): Promise<IssueEvent> {
  const { setup, names, issue, key, link } = job
  const { head } = known(issue.gated)
  const branch = branchOf(job)
  const bring = await push(job, branch, head)
  if (bring) return { type: 'refused', obstacle: 'moved', explanation: '', bring }
  const { number, url } = await onForge(job, async (forge) => {
    if (!issue.pull) {
      const title = oneLine(maskSecrets(textOf(setup, issue).title), 200)
      return forge.openPull({ branch, base: setup.base, title, body: issue.description, closes: issue.number })
    }
    // A clean merge of the base is no news, but whoever wrote on the pull request is answered there.
    if (issue.isSummaryNew) {
      const note = {
        key: `${link.id}/${key}`,
        by: names.worker(issue.number),
        text: `At ${short(head)}: ${issue.summary}`,
      }
      await forge.comment({ kind: 'pr', number: issue.pull.number }, note)
    }
    return issue.pull
  })
  return { type: 'published', pull: { number, url } }
}

/** Others can push to a hosted pull request, so nothing there is replaced. Gives their commit if it is in the way. */
async function push(job: IssueJob, branch: string, head: string): Promise<string | null> {
  const { setup, issue, repository, signal } = job
  const isShared = issue.pull !== null && setup.repo !== null
  const replacing = isShared && !issue.isRebuilt ? undefined : (issue.pushed ?? undefined)
  try {
    await onForge(job, (forge) => repository.run(signal, () => forge.push(branch, head, replacing)))
    return null
  } catch (error) {
    const theirs = isShared && hasCode(error, 'conflict') && (await tipOf(job, branch).catch(() => null))
    if (!theirs || (await isAncestor(setup.checkout, theirs, head))) throw error
    return theirs
  }
}

export async function look(job: IssueJob): Promise<IssueEvent> {
  const { setup, state, issue, signal } = job
  const { number } = known(issue.pull)
  const settings = settingsOf(job)
  const { approvers, milestoneCiMinutes: minutes } = settings
  const pollSeconds = pollSecondsOf(job)
  // Only now does the state know the pull request, so that none of its news is passed over.
  await watch(job, 'pr', number)
  await sendComments(job)
  for (;;) {
    const pull = await onForge(job, (forge) => getPull(forge, number))
    if (pull.ci.state === 'failed') pull.ci = await onForge(job, (forge) => explained(forge, pull.ci))
    const looked = { type: 'looked', pull, verdict: { state: 'none' }, bring: null } as const
    if (pull.state !== 'open' || pull.base !== setup.base) return looked
    // One that has the turn to merge goes on to that step, where such a wait cannot hold the others up.
    const isUndecided = pull.conflicts === null && pull.ci.state !== 'pending' && state.merger !== issue.number
    if (pull.head !== issue.gated?.head) {
      // GitHub shows a pull request's former head for a moment after a push, so the branch itself is asked.
      const bring = await tipOf(job, branchOf(job))
      if (bring !== issue.gated?.head) return { ...looked, bring }
    } else if (pull.conflicts) {
      const bring = await tipOf(job, setup.base)
      // If the head has it already, the forge's word is out of date.
      if (!(await isAncestor(setup.checkout, bring, pull.head))) return { ...looked, bring }
    } else if (!isUndecided && pull.ci.state !== 'pending') {
      if (await isEdited(job)) return { type: 'edited' }
      if (approvers.length === 0) return looked
      const remarks = await onForge(job, (forge) => forge.remarks({ kind: 'pr', number }))
      return { ...looked, verdict: reviewVerdict(remarks, pull.head, approvers) }
    }
    // The wait is stored, so that neither news nor a restart begins it again. The look then goes on.
    const { head } = known(issue.gated)
    const stored = issue.ciSince?.head === head ? issue.ciSince : null
    const ciSince = { head, atMs: stored?.atMs ?? Date.now(), isUndecided }
    if (stored?.isUndecided !== isUndecided || issue.outageSinceMs !== null)
      return { type: 'waiting', ciSince, outageSinceMs: null }
    const leftMs = ciSince.atMs + minutes * 60_000 - Date.now()
    if (leftMs <= 0 || isStalled(pull.ci)) return { type: 'overdue', pull, minutes }
    // GitHub works out conflicts within moments, and says nothing when it has found none.
    const waitSeconds = pollSeconds * (pull.ci.state === 'pending' ? POLLS_A_LOOK : 1)
    await pause(Math.min(waitSeconds * 1000, leftMs), signal)
    signal.throwIfAborted()
  }
}

export async function postVerdict(
  job: IssueJob,
  { approved, text, lines }: Stage & { at: 'verdict' },
): Promise<IssueEvent> {
  const { issue, names, link, key } = job
  const verdict = {
    key: `${link.id}/${key}`,
    by: names.reviewer(issue.number),
    commit: known(issue.gated).head,
    approved,
    text,
    ...(lines && { lines }),
  }
  await onForge(job, (forge) => forge.verdict(known(issue.pull).number, verdict))
  return { type: 'posted' }
}

export async function markReady(job: IssueJob): Promise<IssueEvent> {
  const { warnings } = await onForge(job, (forge) => forge.markReady(known(job.issue.pull).number))
  // CI that skips drafts starts only now, and until it shows, the head passes for green.
  if (job.setup.repo && job.state.settings.autoMerge) await pause(settingsOf(job).ciGraceSeconds * 1000, job.signal)
  return { type: 'readied', warnings }
}
