import { oneLine } from '../../lib/text.ts'
import { BullpenError } from '../../protocol/core/errors.ts'
import type { ChangeOutcome, ChangePlace, DueChange, PatchApproval } from '../../protocol/features/changes/change.ts'
import type { Machine } from '../../runner/machine/machine.ts'
import { closeWorktree, ensureSetUp, reviveWorktree, type Use, whereIs } from '../../runner/worktrees/index.ts'
import { suspectsIn } from '../../workspace/change/clashes.ts'
import { type Footing, footingOf, patchOf, workOf } from '../../workspace/change/footing.ts'
import { inTurn, startAfresh, takeInBase } from '../../workspace/change/take-in.ts'
import { messageOf } from '../../workspace/commit/message.ts'
import { commitWork } from '../../workspace/commit/work.ts'
import { patchIdOf } from '../../workspace/diff/patch-id.ts'
import { placeOf } from '../../workspace/git/private/places.ts'
import { commitOf, snapshot } from '../../workspace/worktree/trees.ts'
import type { Candidate } from './candidate.ts'
import { type Admission, admit, Judge, projectChecks } from './gate.ts'
import { stopServing } from './servers.ts'
import { setback } from './setback.ts'

// What a runner does for a change in each state. Each is safe to repeat from any point.

export function useOf(
  machine: Machine,
  { origin, permissions }: ChangePlace & Partial<Pick<DueChange, 'permissions'>>,
  signal: AbortSignal,
): Use {
  return {
    machine,
    origin: whereIs(machine, origin),
    permissions: permissions ?? machine.project(origin).settings.permissions,
    signal,
  }
}

/** A worktree that was deleted, or whose repository has moved, is made again first. */
export async function locate(use: Use, change: ChangePlace, base?: string): Promise<Footing> {
  if (!placeOf(change.root)) await reviveWorktree(use, change.root, change.base ?? undefined)
  return footingOf({ ...change, origin: use.origin }, base)
}

export async function patchIdFor(footing: Footing, work: string): Promise<string> {
  const { from, to } = await patchOf(footing, work)
  return patchIdOf(footing.root, from, to)
}

/** Commits a change's work if it passes the hooks. An approved one is then checked by the queue, and any other here. */
export async function gate(use: Use, change: DueChange): Promise<ChangeOutcome> {
  // Its author's next turn waits for the commit, but not for the checks, which have a checkout of their own.
  const outcome = await inTurn(change.root, () => commit(use, change))
  if (outcome.type !== 'passed' || change.approval) return outcome
  return checked(use, change, { ...(await locate(use, change)), head: outcome.head }, outcome)
}

async function commit(use: Use, change: DueChange): Promise<ChangeOutcome> {
  const { approval } = change
  const footing = await locate(use, change, approval?.base)
  const { root, branch, since, tip } = footing
  const work = await workOf(footing)
  if (approval && (await patchIdFor(footing, work)) !== approval.patchId)
    return lapsed(change, 'It has changed since it was approved.')

  const admitted =
    work === change.head && change.landsAs !== null ? { message: change.landsAs } : await admitAll(use, change, footing)
  if ('setback' in admitted) return { type: 'refused', setback: admitted.setback, conflicts: false, suspects: [] }
  const tree = await snapshot(root)
  const head = await commitWork(root, { branch, tree, message: admitted.message, since, keep: [tip] })
  const patchId = await patchIdFor(footing, head)
  // Someone who has not looked has approved the work, and no particular form of it.
  if (approval?.wasShown && patchId !== approval.patchId)
    return lapsed(change, "The project's commit hooks have rewritten it.")
  return { type: 'passed', head, patchId, message: admitted.message, words: '' }
}

/** The hooks are given the message that all of the work will land with. */
async function admitAll(
  use: Use,
  { message, landsAs, title, isAgents }: DueChange,
  footing: Footing,
): Promise<Admission> {
  const { root, since, head, tip } = footing
  await ensureSetUp(use, root)
  const written = isAgents ? message : landsAs
  return admit(use, footing, written ?? (await messageOf(root, { since, head, not: tip }))?.message ?? title)
}

function lapsed({ id }: DueChange, why: string): ChangeOutcome {
  return { type: 'held', reason: `${why} Look again with \`bullpen diff ${id}\`, and then land it.` }
}

/** On the merged tree, so that landing it runs nothing again unless the base moves. */
async function checked(
  use: Use,
  { named }: DueChange,
  footing: Footing,
  passed: ChangeOutcome & { type: 'passed' },
): Promise<ChangeOutcome> {
  const { root, head, tip, base } = footing
  const { from, to, conflicts } = await patchOf(footing, head)
  const refused = async (reason: string, details: string): Promise<ChangeOutcome & { type: 'refused' }> => {
    const suspects = await suspectsIn(root, footing, `${reason}\n${details}`)
    return { type: 'refused', setback: setback(reason, details), conflicts: conflicts.length > 0, suspects }
  }
  if (conflicts.length > 0) return refused(`it conflicts with ${base} in ${oneLine(conflicts.join(', '), 300)}`, '')
  if (from === to) return { type: 'held', reason: 'It changes no file.' }
  const merged = await commitOf(root, to, [tip], 'To be checked')
  const verdict = await new Judge(use).verdict(merged, tip, await projectChecks(use, tip), named)
  const { checks } = verdict
  if (verdict.colour === 'red') return { ...(await refused(verdict.setback.reason, verdict.setback.details)), checks }
  return verdict.colour === 'green'
    ? { ...passed, words: verdict.words, checks }
    : { type: 'held', reason: verdict.reason, checks }
}

export async function candidateOf(use: Use, change: DueChange): Promise<Candidate> {
  const { patchId, base: onto } = change.approval as PatchApproval
  const { branch, base, since } = await locate(use, change, onto)
  if (!base)
    throw new BullpenError(
      'conflict',
      'Its base is gone.',
      `Name another: \`bullpen land ${change.id} --base BRANCH\`.`,
    )
  return {
    use,
    branch,
    base,
    since,
    head: change.head as string,
    patchId,
    named: change.named,
    as: { message: change.landsAs as string, merge: false },
  }
}

/** An agent keeps its worktree, which is brought level with its base. A run's is removed. */
export async function tidy(use: Use, change: DueChange): Promise<ChangeOutcome> {
  await stopServing(use.machine, change.root)
  let saved: string | null = null
  if (!change.isAgents) saved = await closeWorktree(use, change.root)
  else if (change.state === 'dropped') saved = await startAfresh(await locate(use, change))
  else await takeInBase(await locate(use, change), 'only-if-clean')
  return { type: 'tidied', words: saved ? `Work that has not landed is saved in ${saved}.` : '' }
}
