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
  /** By default it lands as one commit, with the message of its own commits. */
  as?: { message: string; merge: boolean }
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

/** The commit that it lands as. It is one, so that nothing lands which was in neither the diff nor the checked tree: an earlier commit may hold a secret. */
export async function commitFor(
  { use, branch, since, head, as }: Candidate,
  onto: string,
  tree: string,
): Promise<string> {
  const cwd = use.origin
  if (as) {
    const parents = as.merge && (await isAncestor(cwd, since, onto)) ? [onto, head] : [onto]
    return makeCommit(cwd, { tree, parents, message: as.message })
  }
  const [parents, own] = await Promise.all([git(cwd, 'rev-parse', `${head}^@`), treeOf(cwd, head)])
  if (parents === onto && own === tree) return head
  const { message = `Land ${branch}\n`, author } = (await messageOf(cwd, { since, head, not: onto })) ?? {}
  return makeCommit(cwd, { tree, parents: [onto], message, ...(author && { author }) })
}
