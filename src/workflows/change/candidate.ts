import type { ChangeOutcome, PlacedCheck } from '../../protocol/features/changes/change.ts'
import type { Use } from '../../runner/worktrees/index.ts'
import { mergedOnto, treeOf } from '../../workspace/change/footing.ts'
import { makeCommit } from '../../workspace/commit/commit.ts'
import { messageOf } from '../../workspace/commit/message.ts'
import { patchIdOf } from '../../workspace/diff/patch-id.ts'
import { git, isAncestor } from '../../workspace/git/git.ts'
import { commitOf } from '../../workspace/worktree/trees.ts'

/** A commit that has passed the gate, and an owner's approval of its patch. */
export interface Candidate {
  use: Use
  branch: string
  base: string
  since: string
  head: string
  patchId: string
  /** The checks that a person named for this work. */
  named: PlacedCheck[]
  /** With `merge`, its own commits come along. */
  as: { message: string; merge: boolean }
  /** Asked just before the base moves. */
  isWanted?(): Promise<boolean>
}

/** With `hasLapsed`, it is held because its patch is no longer the one that was approved. */
export type Landing = Extract<ChangeOutcome, { type: 'landed' | 'refused' | 'held' }> & { hasLapsed?: boolean }

export type Stacked =
  | { fit: 'stacked'; commit: string; tree: string }
  | { fit: 'conflict'; files: string[] }
  /** The base has all of it already, or would be changed otherwise than was approved. */
  | { fit: 'empty' | 'differs' }

/** Puts a candidate on top of a commit, for the checks. No branch moves, and nothing is signed. */
export async function stack(candidate: Candidate, onto: string): Promise<Stacked> {
  const { since, head, patchId } = candidate
  const cwd = candidate.use.origin
  const [{ tree, conflicts }, before] = await Promise.all([mergedOnto(cwd, onto, since, head), treeOf(cwd, onto)])
  if (conflicts.length > 0) return { fit: 'conflict', files: conflicts }
  if (tree === before) return { fit: 'empty' }
  if ((await patchIdOf(cwd, before, tree)) !== patchId) return { fit: 'differs' }
  return { fit: 'stacked', tree, commit: await commitOf(cwd, tree, [onto], 'To be checked') }
}

/** The commit that it lands as. With no merge, nothing lands that was not shown: an earlier commit may hold a secret. */
export async function commitFor(
  { use, since, head, as: { message, merge } }: Candidate,
  onto: string,
  tree: string,
): Promise<string> {
  const cwd = use.origin
  if (merge)
    return makeCommit(cwd, { tree, parents: (await isAncestor(cwd, since, onto)) ? [onto, head] : [onto], message })
  const own = await git(cwd, 'log', '-1', '--format=%P %T %B', head, '--')
  if (own.trim() === `${onto} ${tree} ${message}`.trim()) return head
  const author = (await messageOf(cwd, { since, head, not: onto }))?.author
  return makeCommit(cwd, { tree, parents: [onto], message, ...(author && { author }) })
}
