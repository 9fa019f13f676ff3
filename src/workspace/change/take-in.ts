import { inOrder } from '../../lib/queues.ts'
import { messageOf } from '../commit/message.ts'
import { currentBranch, git, isAncestor } from '../git/git.ts'
import { setBase } from '../worktree/base.ts'
import { applyChange } from '../worktree/merges.ts'
import { saveWork } from '../worktree/removal.ts'
import { commitOf } from '../worktree/trees.ts'
import { type Footing, mergedOnto, treeOf, workOf } from './footing.ts'

export type TakenIn =
  | { outcome: 'current' | 'taken' }
  /** Nothing was changed. */
  | { outcome: 'conflict'; files: string[] }
  /** The branch is at the base's tip, and the work is in the files, with git's markers. `saved` has it as it was. */
  | { outcome: 'marked'; files: string[]; saved: string }

/** Holds a branch's work as it was before a merge that conflicted, until that work lands. */
export const beforeMergeRef = (branch: string) => `refs/bullpen/before-merge/${encodeURIComponent(branch)}`

/** Keeps the things that Bullpen does to one worktree's files and branch from overlapping. */
export function inTurn<T>(root: string, work: () => Promise<T>): Promise<T> {
  return inOrder(`change ${root}`, work)
}

/** Brings the base's newest commit into a worktree, and keeps its uncommitted work as that. Safe to repeat. */
export async function takeInBase(footing: Footing, when: 'only-if-clean' | 'if-clean' | 'always'): Promise<TakenIn> {
  const { root, branch, head, base, tip, since } = footing
  const hasDropped = !(await isAncestor(root, since, tip))
  const isCurrent = !hasDropped && (await isAncestor(root, tip, head))
  // Off its branch, the agent may be in the middle of a rebase.
  if (isCurrent || (await currentBranch(root)) !== branch) return { outcome: 'current' }

  const work = await workOf(footing)
  const { tree, conflicts: files } = await mergedOnto(root, tip, since, work)
  // `git merge` cannot take out what the base has dropped, so with `if-clean` that is still not left to the agent.
  if (files.length > 0 && (when === 'only-if-clean' || (when === 'if-clean' && !hasDropped)))
    return { outcome: 'conflict', files }
  // A conflict in a binary file leaves only one side in the worktree.
  const saved = beforeMergeRef(branch)
  if (files.length > 0) await git(root, 'update-ref', '--create-reflog', saved, work)
  const commit = files.length > 0 ? tip : await committedPart(footing, hasDropped)

  // In this order, a repeat after a crash finds the same merge.
  await applyChange(root, await treeOf(root, work), tree)
  await git(root, 'update-ref', `refs/heads/${branch}`, commit, head)
  await git(root, 'reset', '--quiet')
  await setBase(root, branch, { name: base, since: tip })
  return files.length > 0 ? { outcome: 'marked', files, saved } : { outcome: 'taken' }
}

/** The branch's commits together with the base's. Its history must not keep a commit that the base has dropped. */
async function committedPart({ root, branch, head, base, tip, since }: Footing, hasDropped: boolean): Promise<string> {
  const own = await messageOf(root, { since, head, not: tip })
  const { tree, conflicts } = await mergedOnto(root, tip, since, head)
  if (!own || conflicts.length > 0) return tip
  if (hasDropped) return commitOf(root, tree, [tip], own.message)
  return commitOf(root, tree, [head, tip], `Merge ${base} into ${branch}\n`)
}

/** Saves a worktree's work to a ref, which it gives, and leaves the worktree as its base is. */
export async function startAfresh({ root, branch, base, tip }: Footing): Promise<string | null> {
  const saved = await saveWork(root)
  await git(root, 'symbolic-ref', 'HEAD', `refs/heads/${branch}`)
  await git(root, 'reset', '--quiet', '--hard', tip)
  await git(root, 'clean', '--quiet', '--force', '-d')
  await setBase(root, branch, { name: base, since: tip })
  return saved
}
