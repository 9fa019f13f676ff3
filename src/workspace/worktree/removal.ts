import { existsSync, readdirSync } from 'node:fs'
import { basename, join } from 'node:path'
import { BullpenError } from '../../protocol/core/errors.ts'
import { askGit, assertCheckout, commitAt, currentBranch, fieldsOf, git, isCheckout } from '../git/git.ts'
import { commitsAside, discardPrivateGit, endPrivateGit } from '../git/private/index.ts'
import { PRIVATE_DIRECTORIES, privateGitDirectory } from '../git/private/places.ts'
import { commitOf, snapshot } from './trees.ts'

/** The worktrees that we have made under a directory. */
export function listWorktrees(under: string): string[] {
  const within = (directory: string) =>
    readdirSync(directory, { withFileTypes: true }).flatMap((entry) =>
      entry.isDirectory() && entry.name !== PRIVATE_DIRECTORIES ? join(directory, entry.name) : [],
    )
  return existsSync(under) ? within(under).flatMap(within) : []
}

export interface Work {
  branch: string | null
  head: string
  tree: string
  /** What is staged, if that is neither committed nor in the files. */
  staged: string | null
  /** It has edits or untracked files. */
  dirty: boolean
  /** It has commits that no other branch has. */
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
  const holders = await git(
    root,
    'for-each-ref',
    '--format=%(refname)',
    '--contains',
    head,
    'refs/heads',
    'refs/remotes',
  )
  const aside = await commitsAside(root)
  const unmerged = aside.length > 0 || holders.split('\n').every((ref) => ref === '' || ref === `refs/heads/${branch}`)
  return { branch, head, tree, staged, dirty: tree !== committed || staged !== null, unmerged, aside }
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
  await git(root, 'update-ref', ref, isPlain ? head : await commitOf(root, tree, distinct, `Work saved from ${root}`))
  return ref
}

export function savedRef(root: string): string {
  return `refs/bullpen/saved/${basename(root)}`
}

/**
 * Removes a worktree, and its branch if that is one of ours, after saving any work that only they hold.
 * Gives the ref that has that work, if there is one. Safe to repeat.
 */
export async function removeWorktree(repository: string, root: string): Promise<string | null> {
  if (existsSync(root)) {
    await assertNoRepositoryIn(root)
    const checkedOut = await currentBranch(root)
    await endPrivateGit(root)
    await saveWork(root)
    await git(repository, 'worktree', 'remove', '--force', root)
    discardPrivateGit(root)
    if (checkedOut?.startsWith('bullpen/')) await git(repository, 'branch', '--quiet', '-D', checkedOut)
  } else await forgetWorktree(repository, root)
  return (await commitAt(repository, savedRef(root))) && savedRef(root)
}

/** Clears away what is left of a worktree whose directory was deleted. Commits that were made in the sandbox are saved. */
export async function forgetWorktree(repository: string, root: string): Promise<void> {
  if (existsSync(privateGitDirectory(root))) {
    const aside = await commitsAside(
      root,
      await git(repository, 'rev-parse', '--path-format=absolute', '--git-common-dir'),
    )
    if (aside.length > 0) {
      const earlier = await commitAt(repository, savedRef(root))
      const parents = [...new Set(earlier ? [...aside, earlier] : aside)]
      const saved = await commitOf(repository, `${aside[0]}^{tree}`, parents, `Work saved from ${root}`)
      await git(repository, 'update-ref', savedRef(root), saved)
    }
  }
  discardPrivateGit(root)
  await askGit(repository, 'worktree', 'remove', root)
}

/** A snapshot holds only the commit of a submodule or a nested clone, and none of what is in it. */
async function assertNoRepositoryIn(root: string): Promise<void> {
  const entries = fieldsOf(await git(root, 'ls-tree', '-r', '-d', '-z', (await workIn(root)).tree))
  const nested = entries.flatMap((entry) => (entry.startsWith('160000 ') ? entry.slice(entry.indexOf('\t') + 1) : []))
  const found = nested.find((path) => isCheckout(join(root, path)))
  if (found === undefined) return
  throw new BullpenError(
    'conflict',
    `${root} is kept, since ${found} in it is a repository whose work cannot be saved.`,
  )
}
