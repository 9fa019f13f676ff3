import { existsSync } from 'node:fs'
import { basename, dirname, join } from 'node:path'
import { inOrder } from '../../lib/queues.ts'
import { BullpenError } from '../../protocol/core/errors.ts'
import { askGit, assertCheckout, commitAt, currentBranch, git } from '../git/git.ts'
import { commitsAside, discardPrivateGit, endPrivateGit } from '../git/private/index.ts'
import { commonOf, privateGitDirectory, readRecord, writeRecord } from '../git/private/places.ts'
import { entriesIn } from '../paths.ts'
import { textOf } from '../text-file.ts'
import { baseOf } from './base.ts'
import { forgetBranch, isOurBranch } from './branches.ts'
import { deleteFiles, entryOf, holdsFiles, oneAtATime, unregister } from './making.ts'
import { releaseAbandonedPorts } from './ports.ts'
import { commitOf, snapshot } from './trees.ts'
import { describe, ignoredWork, nestedWork } from './uncommittable.ts'

/** How the message of a commit begins that only holds saved work together. Its first parent was the head. */
export const SAVED = 'Work saved from '

/** The worktrees that we have made under a directory. */
export function listWorktrees(under: string): string[] {
  const within = (directory: string) => entriesIn(directory, (entry) => entry.isDirectory() && entry.name[0] !== '.')
  return within(under).flatMap(within)
}

export interface Work {
  branch: string | null
  head: string
  tree: string
  /** What is staged, if that is neither committed nor in the files. */
  staged: string | null
  /** It has edits or untracked files. */
  dirty: boolean
  /** It has commits that no other branch has, and that have not landed in another form. */
  unmerged: boolean
  /** Stashes, and the tips of other branches, that were made in the sandbox. */
  aside: string[]
}

/** What would be lost with a worktree and its branch. Ignored files are not counted. */
export async function workIn(root: string): Promise<Work> {
  assertCheckout(root)
  const branch = await currentBranch(root)
  const [head = '', committed] = (await git(root, 'rev-parse', 'HEAD', 'HEAD^{tree}')).split('\n')
  const [tree, index] = await Promise.all([snapshot(root), askGit(root, 'write-tree')])
  const staged = index === tree || index === committed ? null : index
  const aside = await commitsAside(root)
  const unmerged = aside.length > 0 || (await isUnmerged(root, head, branch))
  return { branch, head, tree, staged, dirty: tree !== committed || staged !== null, unmerged, aside }
}

async function isUnmerged(cwd: string, head: string, branch: string | null): Promise<boolean> {
  // No branch holds a head that has landed as a squashed commit.
  if (branch && (await baseOf(cwd, branch))?.since === head) return false
  const holders = await git(
    cwd,
    'for-each-ref',
    '--format=%(refname)',
    '--contains',
    head,
    'refs/heads',
    'refs/remotes',
  )
  return holders.split('\n').every((ref) => ref === '' || ref === `refs/heads/${branch}`)
}

/** Saves dirty or unmerged work to a ref, and gives its name; or null if there is none. The worktree stays as it is. */
export async function saveWork(root: string): Promise<string | null> {
  const { head, tree, staged, dirty, unmerged, aside } = await workIn(root)
  if (!dirty && !unmerged) return null
  const ref = savedRef(root)
  // Whatever was saved under this name before stays reachable from it.
  const earlier = await commitAt(root, ref)
  const parents = [head, staged && (await commitOf(root, staged, [head], 'Staged changes')), ...aside, earlier]
  const distinct = [...new Set(parents.filter((parent) => parent !== null))]
  const isPlain = !dirty && distinct.length === 1
  await git(root, 'update-ref', ref, isPlain ? head : await commitOf(root, tree, distinct, SAVED + root))
  return ref
}

export function savedRef(root: string): string {
  return `refs/bullpen/saved/${basename(root)}`
}

/** What was saved of a worktree: the commit that has its files, and the one that it had checked out. */
export async function savedIn(repository: string, root: string) {
  const ref = savedRef(root)
  const commit = await commitAt(repository, ref)
  if (!commit) return null
  const isWrapped = (await git(repository, 'log', '-1', '--format=%s', commit)).startsWith(SAVED)
  return { ref, commit, head: isWrapped ? await git(repository, 'rev-parse', `${commit}^`) : commit }
}

/** The branch that a worktree was made for, even if its directory is gone. Earlier versions did not write it down. */
export function branchOf(repository: string, root: string): string | null {
  const admin = entryOf(repository, root)
  const checkedOut = admin && /^ref: refs\/heads\/(.+)/.exec(textOf(join(admin, 'HEAD')))?.[1]
  return readRecord(root, 'branch') || (checkedOut && isOurBranch(checkedOut) ? checkedOut : null)
}

/** Throws if removing a worktree would delete what no ref can hold. */
export async function assertRemovable(repository: string, root: string): Promise<void> {
  const admin = entryOf(repository, root)
  if (admin && existsSync(join(admin, 'locked'))) {
    throw new BullpenError('conflict', `${root} is kept, since it is locked.`, 'Run `git worktree unlock .` in it.')
  }
  if (!holdsFiles(root)) return
  assertCheckout(root)
  const found = [...(await nestedWork(root)), ...(await ignoredWork(root))]
  if (found.length === 0) return
  throw new BullpenError(
    'conflict',
    `${root} is kept, since no ref can hold all its work.`,
    found.map(describe).join(' '),
  )
}

/**
 * Removes a worktree, and its branch if that is one of ours, after saving any work that only they hold.
 * Gives the ref that has that work, if there is one. Safe to repeat.
 */
export function removeWorktree(repository: string, root: string): Promise<string | null> {
  return inOrder(`make ${root}`, async () => {
    const isThere = holdsFiles(root) && readRecord(root, 'unfinished') !== 'fresh'
    const branch = branchOf(repository, root)
    if (isThere) {
      await assertRemovable(repository, root)
      await endPrivateGit(root)
      await saveWork(root)
    }
    // With this, a repeat after a crash still knows the branch.
    if (branch && readRecord(root, 'admin') !== '') writeRecord(root, 'branch', branch)
    const head = isThere ? await currentBranch(root) : branch
    await deleteFiles(root)
    if (!isThere) await saveRemains(repository, root)
    await unregister(repository, root)
    if (branch) await deleteBranch(repository, root, branch, { isSaved: isThere, isLeft: head !== branch })
    discardPrivateGit(root)
    releaseAbandonedPorts(dirname(dirname(root)))
    return (await commitAt(repository, savedRef(root))) && savedRef(root)
  })
}

/** A branch that the worktree had left stays if it has work of its own, and so does one that is checked out elsewhere. */
async function deleteBranch(
  repository: string,
  root: string,
  branch: string,
  { isSaved, isLeft }: { isSaved: boolean; isLeft: boolean },
): Promise<void> {
  if (!isOurBranch(branch)) return
  const tip = await commitAt(repository, `refs/heads/${branch}`)
  if (tip && (isLeft || !isSaved) && (await isUnmerged(repository, tip, branch))) {
    if (isLeft) return
    await addToSaved(repository, root, [tip])
  }
  await oneAtATime(repository, async () => {
    if (!tip || (await askGit(repository, 'branch', '--quiet', '-D', branch)) !== null) {
      await forgetBranch(repository, branch)
    }
  })
}

/** Clears away the records of a worktree that is gone or damaged. Gives the saved ref, if it had to add to that. */
export async function forgetWorktree(repository: string, root: string): Promise<string | null> {
  const hasSaved = await saveRemains(repository, root)
  await unregister(repository, root)
  discardPrivateGit(root)
  return hasSaved ? savedRef(root) : null
}

/** Commits that were made in the sandbox or on no branch outlast the directory. */
async function saveRemains(repository: string, root: string): Promise<boolean> {
  const common = commonOf(repository) ?? repository
  const commits = existsSync(privateGitDirectory(root)) ? await commitsAside(root, common) : []
  const admin = entryOf(repository, root)
  const detached = admin && /^[0-9a-f]+$/m.exec(textOf(join(admin, 'HEAD')))?.[0]
  if (detached && (await commitAt(repository, detached)) && (await isUnmerged(repository, detached, null))) {
    commits.unshift(detached)
  }
  return commits.length > 0 && addToSaved(repository, root, commits)
}

async function addToSaved(repository: string, root: string, commits: string[]): Promise<boolean> {
  const ref = savedRef(root)
  const earlier = await commitAt(repository, ref)
  const isHeld = earlier && (await git(repository, 'rev-list', '-1', ...commits, `^${earlier}`)) === ''
  if (isHeld) return false
  const parents = [...new Set(earlier ? [...commits, earlier] : commits)]
  const saved =
    parents.length > 1 ? await commitOf(repository, `${parents[0]}^{tree}`, parents, SAVED + root) : parents[0]
  await git(repository, 'update-ref', ref, saved as string)
  return true
}
