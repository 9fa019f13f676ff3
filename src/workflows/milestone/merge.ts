import type { Forge, MergeRequest, MergeResult } from '../../forges/forge.ts'
import { getPull, refusal } from '../../forges/rules.ts'
import { pause } from '../../lib/signals.ts'
import { count } from '../../lib/text.ts'
import { treeOf } from '../../workspace/change/footing.ts'
import { habitsAt, makeCommit } from '../../workspace/commit/commit.ts'
import { commitsOf } from '../../workspace/commit/history.ts'
import { messageFrom, partsOf } from '../../workspace/commit/trailers.ts'
import { git, isAncestor } from '../../workspace/git/git.ts'
import { throughQueue } from './change.ts'
import { forgeOf, type IssueJob, known, onForge, pollSecondsOf, settingsOf } from './context.ts'
import { footingIn, isEdited } from './files.ts'
import { isUnheard } from './remarks.ts'
import type { IssueEvent } from './state.ts'

// The last step of an issue's pull request.

const UNDECIDED_MS = 60_000

export async function merge(job: IssueJob, approvedBy: string): Promise<IssueEvent> {
  const { setup, issue } = job
  if (await isEdited(job)) return { type: 'edited' }
  const request = await requestOf(job, approvedBy)
  const { number } = known(issue.pull)
  // In one try, so that the last look is repeated after an outage too.
  const attempt = async (forge: Forge) => {
    const remarks = (await forge.remarks({ kind: 'pr', number })).filter((remark) => isUnheard(issue, remark))
    if (remarks.length > 0) return { remarks }
    // A hosted forge checks a head, not its merge, so the head has to hold the whole base.
    const isBehind = setup.repo !== null && (await lacking(job)) && (await getPull(forge, number)).state === 'open'
    return isBehind ? refusal('behind', `It is behind ${setup.base}.`) : forge.merge(number, request)
  }
  const result = await onForge(job, (forge) =>
    setup.repo ? job.merges.run(job.signal, () => attempt(forge)) : attempt(forge),
  )
  return 'remarks' in result ? { type: 'remarked', remarks: result.remarks } : eventOf(job, result)
}

/**
 * Tries the merge until the forge has worked out whether it can be done. A forge that has lost track looks again at a
 * new head, so after a minute it gets one. If that does not help, the issue gives up its turn, and in the end asks.
 */
export async function awaitDecision(
  job: IssueJob,
  approvedBy: string,
  { sinceMs, isLong }: { sinceMs: number; isLong: boolean },
): Promise<IssueEvent> {
  for (let waitMs = 500; ; waitMs *= 2) {
    await pause(Math.min(waitMs, pollSecondsOf(job) * 1000), job.signal)
    job.signal.throwIfAborted()
    const event = await merge(job, approvedBy)
    if (event.type !== 'undecided') return event
    const waitedMs = Date.now() - sinceMs
    if (waitedMs < UNDECIDED_MS) continue
    if (!job.issue.isNudged) return { type: 'nudged', commit: await emptyCommit(job) }
    if (!isLong) return { type: 'undecided', sinceMs, isLong: true }
    if (waitedMs < settingsOf(job).milestoneOutageMinutes * 60_000) continue
    const explanation = `It has had ${count(Math.floor(waitedMs / 60_000), 'minute')}.`
    return { type: 'refused', obstacle: 'undecided', explanation, bring: null }
  }
}

/** It has the head's own message, which has passed the project's hooks and CI. */
async function emptyCommit({ setup: { checkout }, issue }: IssueJob): Promise<string> {
  const { head, since } = known(issue.gated)
  const commit = {
    tree: await treeOf(checkout, head),
    parents: [head],
    message: await git(checkout, 'log', '-1', '--no-show-signature', '--format=%B', head),
  }
  return makeCommit(checkout, commit, await habitsAt(checkout, since))
}

/** Waits while the forge's merge queue has it. Whatever else ends that wait takes it out, or it would be merged regardless. */
export async function awaitQueue(job: IssueJob, approvedBy: string): Promise<IssueEvent> {
  const { signal, link } = job
  const { number } = known(job.issue.pull)
  try {
    const request = { ...(await requestOf(job, approvedBy)), wasQueued: true }
    for (;;) {
      const result = await onForge(job, (forge) => forge.merge(number, request))
      if (result.merged || result.obstacle !== 'queued') return await eventOf(job, result)
      await pause(pollSecondsOf(job) * 1000, signal)
      signal.throwIfAborted()
    }
  } finally {
    // A runner that stops leaves it there.
    if (signal.aborted && !link.signal.aborted) await (await forgeOf(job)).unqueue?.(number)
  }
}

async function requestOf(job: IssueJob, approvedBy: string): Promise<MergeRequest> {
  const { base, checkout } = job.setup
  const { head, since } = known(job.issue.gated)
  const own = (await commitsOf(checkout, head, [since])).filter(({ parents }) => parents.length === 1)
  const parts = own.map(({ message }) => partsOf(message))
  const text = [...new Set(parts.map((part) => part.text))].join('\n\n')
  const messages = messageFrom({ text, trailers: parts.flatMap(({ trailers }) => trailers) })
  return { head, base, approvedBy, messages, land: throughQueue(job) }
}

async function eventOf(job: IssueJob, result: MergeResult): Promise<IssueEvent> {
  const { setup } = job
  if (result.merged) return { type: 'merged', commit: result.commit }
  const { obstacle, explanation } = result
  if (obstacle === 'undecided') return { type: 'undecided', sinceMs: Date.now(), isLong: false }
  const isOfBase = ['conflict', 'behind', 'dequeued'].includes(obstacle) || (obstacle === 'ci' && setup.repo === null)
  const bring = isOfBase ? await lacking(job) : null
  // The patch has changed although the head has the whole base, so the gate has to name it anew.
  if (obstacle === 'behind' && !bring && setup.repo === null) return { type: 'edited' }
  return { type: 'refused', obstacle, explanation, bring }
}

/** The base's newest commit, unless the head is built on exactly that. Bringing in what it has would lead straight back. */
async function lacking(job: IssueJob): Promise<string | null> {
  const { root, tip, since } = await footingIn(job)
  const isBuiltOnIt = (await isAncestor(root, tip, known(job.issue.gated).head)) && (await isAncestor(root, since, tip))
  return isBuiltOnIt ? null : tip
}
