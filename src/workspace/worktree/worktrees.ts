import { existsSync, mkdirSync, realpathSync } from 'node:fs'
import { basename, dirname, join, relative, sep } from 'node:path'
import { checkoutAround } from '../../lib/checkout.ts'
import { inOrder } from '../../lib/queues.ts'
import type { WorktreeClaims } from '../../protocol/core/agent.ts'
import { BullpenError } from '../../protocol/core/errors.ts'
import { nameKey } from '../../protocol/core/names.ts'
import { askGit, currentBranch, git, isCheckout } from '../git/git.ts'
import {
  claimWorktree,
  commonOf,
  folderFor,
  placeOf,
  readRecord,
  recordOf,
  writeRecord,
} from '../git/private/places.ts'
import { isWithin, realPath } from '../paths.ts'
import { statsOf } from '../stamps.ts'
import { baseOf, setBase } from './base.ts'
import { assertNotCheckedOut, branchFor } from './branches.ts'
import { assertHasCommit, checkoutOf } from './checkout.ts'
import { entryOf, finish, holdsFiles, projectOf, register } from './making.ts'
import { followMove, formerPaths, presentPath } from './moves.ts'
import { claimPorts } from './ports.ts'
import { branchOf, forgetWorktree, savedIn } from './removal.ts'

export { assertHasCommit }

const MADE_AGAIN = 'made again'

export interface Worktree {
  root: string
  /** The place in it that corresponds to the directory that it was made from. */
  cwd: string
  branch: string
  warnings: string[]
}

export interface Start {
  /** By default `bullpen/NAME`. It gets another prefix if a branch of the person's is in the way. */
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
  const { repository, root: usual, cwd } = await worktreePath(origin, under, name)
  const rootOf = (path: string | undefined) => {
    const root = path && rootAround(under, path)
    return root && foldersOf(under, repository).includes(dirname(root)) ? root : undefined
  }
  const others = new Set(taken.map(rootOf))
  const kept = rootOf(last)
  let root = kept ?? usual
  if (others.has(root)) root = usual
  // No name comes out with a dot in it, so these cannot be another name's usual place.
  for (let number = 2; others.has(root); number++) root = `${usual}.${number}`

  const isInherited = root !== kept && isCheckout(root)
  const worktree = await ensureAt({ repository, root, cwd: join(root, relative(usual, cwd)) }, {})
  if (isInherited) worktree.warnings.push(`The worktree ${root} was already there, so ${name} goes on in it.`)
  if (kept && root !== kept) worktree.warnings.push(`${kept} is another agent's now. What ${name} left is still there.`)
  return worktree
}

/**
 * Repairs a worktree that is known by its top, or makes it again from its branch or its saved ref. `base` is for one
 * whose branch is gone. It throws `not_found` if nothing is left to make it from.
 */
export async function restoreWorktree(origin: string, under: string, root: string, base?: string): Promise<Worktree> {
  const start = originFor(under, origin, root)
  const repository = await checkoutOf(start)
  return ensureAt({ repository, root, cwd: join(root, relative(repository, realPath(start))) }, { base }, true)
}

/**
 * Where the directory that a worktree was made from is now. The worktree's own record decides if that has been removed,
 * or if something else has taken its place.
 */
export function originFor(under: string, origin: string, root: string): string {
  const from = presentPath(under, origin)
  const recorded = presentPath(under, readRecord(root, 'origin') || from)
  const common = commonOf(recorded)
  const top = existsSync(from) ? checkoutAround(from) : undefined
  if (!common || (top && commonOf(top) === common)) return from
  const former = formerPaths(under, recorded).find((path) => isWithin(path, from))
  return former ? join(recorded, relative(former, from)) : recorded
}

/** The top of the worktree that a path is in or would be in, going by the path alone. */
export function rootAround(under: string, path: string): string | undefined {
  const [folder, name] = relative(realPath(under), path).split(sep)
  return folder && name && folder !== '..' ? join(realPath(under), folder, name) : undefined
}

/** Where a named worktree is, or would be. */
export async function worktreePath(origin: string, under: string, owner: string): Promise<Place> {
  const start = presentPath(under, origin)
  const repository = await checkoutOf(start)
  mkdirSync(under, { recursive: true })
  followMove(under, repository)
  // A nick may hold characters that a branch may not.
  const name = nameKey(owner).replace(/[^\w-]/g, (character) => `%${character.charCodeAt(0).toString(16)}`)
  const roots = foldersOf(under, repository).map((folder) => join(folder, name))
  const root = roots.find((one) => existsSync(one) || existsSync(recordOf(one))) ?? (roots[0] as string)
  return { repository, root, cwd: join(root, relative(repository, realPath(start))) }
}

/** The folder for a checkout's new worktrees, and then those that it had before a move, or from an earlier version. */
function foldersOf(under: string, repository: string): string[] {
  const project = projectOf(repository)
  return [project, ...formerPaths(under, project), repository].map((path) => join(realpathSync(under), folderFor(path)))
}

function ensureAt({ repository, root, cwd }: Place, start: Start, mustExist = false): Promise<Worktree> {
  const under = dirname(dirname(root))
  return inOrder(`make ${root}`, async () => {
    followMove(under, repository)
    claimWorktree(root)
    const place = placeOf(root)
    if (place ? place.common !== commonOf(repository) : statsOf(join(root, '.git'))?.isDirectory()) {
      throw inTheWay(root, repository)
    }
    const wanted = branchOf(repository, root) ?? start.branch ?? `bullpen/${basename(root)}`
    const { branch, warnings } = place
      ? { branch: wanted, warnings: [] }
      : await add({ repository, root, cwd }, wanted, start, mustExist)
    if (warnings[0]?.includes(MADE_AGAIN)) writeRecord(root, 'remade', warnings.join(' '))
    if (readRecord(root, 'branch') !== branch) writeRecord(root, 'branch', branch)
    await finish(repository, root)
    claimPorts(under, root)
    mkdirSync(cwd, { recursive: true })
    return { root, cwd, branch, warnings }
  })
}

async function add({ repository, root }: Place, wanted: string, start: Start, mustExist: boolean) {
  const wasLost = readRecord(root, 'branch') !== '' || entryOf(repository, root) !== undefined
  const { branch, exists } = await branchFor(repository, wanted)
  if (!exists && holdsFiles(root)) throw inTheWay(root, repository)
  const made = await forgetWorktree(repository, root)
  const again = `The worktree ${root} was ${holdsFiles(root) ? 'damaged' : 'gone'}, so it was ${MADE_AGAIN} from`
  const aside = made ? [`Its stashes and other commits are in ${made}.`] : []
  if (exists) {
    await assertNotCheckedOut(repository, branch)
    await register(repository, root, [branch])
    const found = `The branch ${branch} was already there, so the worktree goes on from it.`
    return { branch, warnings: [wasLost || mustExist ? `${again} ${branch}.` : found, ...aside] }
  }

  const saved = wasLost || mustExist ? await savedIn(repository, root) : null
  if (!saved && mustExist) {
    const message = `The worktree ${root} is gone, and so is its branch ${branch}.`
    throw new BullpenError('not_found', message, 'If its work has not landed, `git fsck --lost-found` may find it.')
  }
  if (!start.base && !start.from) await assertHasCommit(repository)
  const tip = await git(repository, 'rev-parse', start.from ?? (start.base ? `refs/heads/${start.base}` : 'HEAD'))
  if (!saved || !(await baseOf(repository, branch))) {
    const since = (saved && (await askGit(repository, 'merge-base', tip, saved.head))) || tip
    await setBase(repository, branch, { name: start.base ?? (await currentBranch(repository)), since })
  }
  await git(repository, 'branch', '--no-track', branch, saved?.head ?? tip)
  await register(repository, root, [branch])
  if (saved) {
    await finish(repository, root)
    await restoreFiles(root, saved.commit)
    return { branch, warnings: [`${again} ${saved.ref}.`] }
  }
  const status = ['--no-optional-locks', 'status', '--porcelain', '--untracked-files=no']
  const isDirty = !start.base && !start.from && (await askGit(repository, ...status))
  const warnings = isDirty ? [`The worktree starts from HEAD, without the uncommitted changes in ${repository}.`] : []
  return { branch, warnings }
}

/** They are uncommitted again, as they were when they were saved. */
async function restoreFiles(root: string, commit: string): Promise<void> {
  writeRecord(root, 'untouched', '')
  await git(root, 'read-tree', '--reset', '-u', commit)
  await git(root, 'reset', '--quiet')
}

function inTheWay(root: string, repository: string): BullpenError {
  const hint = 'If its repository was moved, run `bullpen doctor --fix` there. If not, move that folder away.'
  return new BullpenError('conflict', `${root} has files, but is no worktree of ${repository}.`, hint)
}
