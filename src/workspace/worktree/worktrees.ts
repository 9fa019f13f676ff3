import { existsSync, mkdirSync, realpathSync } from 'node:fs'
import { basename, dirname, join, relative, sep } from 'node:path'
import type { WorktreeClaims } from '../../protocol/core/agent.ts'
import { BullpenError } from '../../protocol/core/errors.ts'
import { nameKey } from '../../protocol/core/names.ts'
import { askGit, commitAt, currentBranch, git, isCheckout } from '../git/git.ts'
import { claimWorktree, folderFor } from '../git/private/places.ts'
import { setBase } from './base.ts'
import { forgetWorktree } from './removal.ts'

export interface Worktree {
  root: string
  /** The place in it that corresponds to the directory that it was made from. */
  cwd: string
  branch: string
  warnings: string[]
}

export interface Start {
  /** By default `bullpen/NAME`. */
  branch?: string | undefined
  /** What a new branch is to land on; by default the branch that is checked out. */
  base?: string | undefined
  /** The commit that it starts from; by default the tip of that. */
  from?: string | undefined
}

export interface Place {
  repository: string
  root: string
  cwd: string
}

/**
 * Finds or makes a named checkout of the repository round `origin`, always at the same path.
 * Nothing that is there is ever discarded.
 */
export async function ensureWorktree(
  origin: string,
  under: string,
  owner: string,
  start: Start = {},
): Promise<Worktree> {
  return ensureAt(await worktreePath(origin, under, owner), start)
}

/** An agent's worktree: the one that it had, whatever it is called now, or else the first by its name that is no other's. */
export async function ensureOwnWorktree(
  origin: string,
  under: string,
  name: string,
  { last, taken = [] }: WorktreeClaims,
): Promise<Worktree> {
  const { repository, root: usual } = await worktreePath(origin, under, name)
  const siblings = dirname(usual)
  const rootOf = (path: string | undefined) =>
    path?.startsWith(siblings + sep) ? join(siblings, relative(siblings, path).split(sep)[0] ?? '') : undefined
  const others = new Set(taken.map(rootOf))
  const kept = rootOf(last)
  let root = kept ?? usual
  if (others.has(root)) root = usual
  // No name comes out with a dot in it, so these cannot be another name's usual place.
  for (let number = 2; others.has(root); number++) root = `${usual}.${number}`

  const isInherited = root !== kept && isCheckout(root)
  const worktree = await ensureAt({ repository, root, cwd: join(root, relative(repository, origin)) }, {})
  if (isInherited) worktree.warnings.push(`The worktree ${root} was already there, so ${name} goes on in it.`)
  if (kept && root !== kept) worktree.warnings.push(`${kept} is another agent's now. What ${name} left is still there.`)
  return worktree
}

async function ensureAt({ repository, root, cwd }: Place, start: Start): Promise<Worktree> {
  if (!start.base && !start.from) await assertHasCommit(repository)
  const branch = start.branch ?? `bullpen/${basename(root)}`
  if (await isHalfMade(root)) await git(repository, 'worktree', 'remove', '--force', '--force', root)
  const warnings = isCheckout(root) ? [] : await add(repository, root, branch, start)
  claimWorktree(root)
  mkdirSync(cwd, { recursive: true })
  return { root, cwd, branch, warnings }
}

export async function assertHasCommit(repository: string): Promise<void> {
  if (await commitAt(repository, 'HEAD')) return
  const message = `${repository} has no commit to make a worktree from.`
  throw new BullpenError('invalid_input', message, 'Commit something first.')
}

/** Where a named worktree is, or would be. */
export async function worktreePath(origin: string, under: string, owner: string): Promise<Place> {
  const repository = await askGit(origin, 'rev-parse', '--show-toplevel')
  if (!repository)
    throw new BullpenError('invalid_input', `A worktree needs a git repository, and ${origin} is not in one.`)
  mkdirSync(under, { recursive: true })
  // A nick may hold characters that a branch may not.
  const name = nameKey(owner).replace(/[^\w-]/g, (character) => `%${character.charCodeAt(0).toString(16)}`)
  const root = join(realpathSync(under), folderFor(repository), name)
  return { repository, root, cwd: join(root, relative(repository, origin)) }
}

/** Git locks a worktree while it checks it out, and writes its index last. Nobody can have worked in such a one. */
async function isHalfMade(root: string): Promise<boolean> {
  const own = isCheckout(root) && (await askGit(root, 'rev-parse', '--absolute-git-dir'))
  return Boolean(own && existsSync(join(own, 'locked')) && !existsSync(join(own, 'index')))
}

async function add(repository: string, root: string, branch: string, start: Start): Promise<string[]> {
  // Git remembers a worktree whose directory was deleted, and would refuse its path and its branch.
  if (!existsSync(root)) await forgetWorktree(repository, root)
  if (await commitAt(repository, `refs/heads/${branch}`)) {
    await git(repository, 'worktree', 'add', '--quiet', root, branch)
    return [`The branch ${branch} was already there, so the worktree goes on from it.`]
  }
  const since = await git(repository, 'rev-parse', start.from ?? (start.base ? `refs/heads/${start.base}` : 'HEAD'))
  await setBase(repository, branch, { name: start.base ?? (await currentBranch(repository)), since })
  await git(repository, 'worktree', 'add', '--quiet', '--no-track', '-b', branch, root, since)
  const isDirty =
    !start.base && !start.from && (await askGit(repository, 'status', '--porcelain', '--untracked-files=no'))
  return isDirty ? [`The worktree starts from HEAD, without the uncommitted changes in ${repository}.`] : []
}
