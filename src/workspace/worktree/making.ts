import { existsSync, mkdirSync, renameSync, rmSync, symlinkSync, writeFileSync } from 'node:fs'
import { rm } from 'node:fs/promises'
import { basename, dirname, join, relative } from 'node:path'
import { tryLock } from '../../store/lock.ts'
import { git, gitWith } from '../git/git.ts'
import { discardPrivateGit } from '../git/private/index.ts'
import {
  claimWorktree,
  commonOf,
  identityOf,
  listedWorktrees,
  originOf,
  type Place,
  placeOf,
  pointerIn,
  privateGitDirectory,
  readRecord,
  recordOf,
  trustedPlace,
  writeRecord,
} from '../git/private/places.ts'
import { underLock } from '../git/private/users.ts'
import { listing } from '../paths.ts'
import { CHECKING_OUT, gitDirectoryOf } from './submodule.ts'

// Making and deleting a linked worktree, in steps that are each safe to repeat.

/** Git reads every worktree's entry when it adds or removes one, and fails on one that is half written. */
export function oneAtATime<T>(repository: string, work: () => Promise<T>): Promise<T> {
  return underLock(join(commonOf(repository) ?? repository, 'bullpen-mutex'), repository, work)
}

/** A sandbox leaves empty directories, even where a worktree has been deleted. */
export function holdsFiles(directory: string): boolean {
  return listing(directory).some((entry) => !entry.isDirectory() || holdsFiles(join(directory, entry.name)))
}

/** Has the repository list `root`, with no file written yet. `target` is the last words of `git worktree add`. */
export async function register(repository: string, root: string, target: string[]): Promise<void> {
  const hasFiles = holdsFiles(root)
  // Git wants an empty place.
  const at = hasFiles ? join(recordOf(root, 'new'), basename(root)) : root
  rmSync(at, { recursive: true, force: true })
  mkdirSync(recordOf(root), { recursive: true })
  writeRecord(root, 'unfinished', hasFiles ? 'keep' : 'fresh')
  await oneAtATime(repository, async () => {
    await git(repository, 'worktree', 'add', '--quiet', '--no-checkout', at, ...target)
    if (!hasFiles) return
    const admin = pointerIn(at) as string
    writeFileSync(join(admin, 'gitdir'), `${join(root, '.git')}\n`)
    writeFileSync(join(at, '.git'), `gitdir: ${admin}\n`)
    renameSync(join(at, '.git'), join(root, '.git'))
  })
  claimWorktree(root)
}

/** The person's checkout, given that or a worktree that we made from it. */
export function projectOf(checkout: string): string {
  const place = placeOf(checkout)
  return place ? originOf(place) : checkout
}

/** Writes down where a worktree came from, and checks its files out if that has not been done. */
export async function finish(repository: string, root: string): Promise<void> {
  const place = trustedPlace(root) as Place
  const { admin, common } = place
  if (readRecord(root, 'origin') === '') {
    const origin = projectOf(repository)
    writeRecord(root, 'identity', identityOf(common))
    writeRecord(root, 'origin', origin)
    writeFileSync(join(dirname(root), '.origin'), origin)
  }
  lendKeys(originOf(place), admin)
  // Git locks a worktree while it checks it out, and writes its index last. Nobody can have worked in such a one.
  const wasCutShort = existsSync(join(admin, 'locked')) && !existsSync(join(admin, 'index'))
  const how = wasCutShort ? 'fresh' : readRecord(root, 'unfinished')
  if (how === '') return
  rmSync(join(admin, 'index.lock'), { force: true })
  await gitWith(root, ['reset', '--quiet', ...(how === 'fresh' ? ['--hard'] : [])], { env: CHECKING_OUT })
  // Files that went with its `.git` are no deletions of an agent's.
  if (how === 'keep')
    await gitWith(root, ['checkout-index', '--all', '--quiet'], { env: CHECKING_OUT, allow: [1, 128] })
  else writeRecord(root, 'untouched', 'yes')
  if (wasCutShort) rmSync(join(admin, 'locked'))
  rmSync(recordOf(root, 'unfinished'), { force: true })
}

/** git-crypt looks for its keys in each worktree's own git directory. */
function lendKeys(origin: string, admin: string): void {
  const theirs = pointerIn(origin) ?? gitDirectoryOf(origin)
  if (!theirs || !existsSync(join(theirs, 'git-crypt')) || existsSync(join(admin, 'git-crypt'))) return
  rmSync(join(admin, 'git-crypt'), { force: true })
  symlinkSync(relative(admin, join(theirs, 'git-crypt')), join(admin, 'git-crypt'))
}

/** The worktree's entry in the repository, which outlasts its directory. */
export function entryOf(repository: string, root: string): string | undefined {
  return listedWorktrees(commonOf(repository) ?? repository).find((one) => one.root === root)?.admin
}

export function unregister(repository: string, root: string): Promise<void> {
  return oneAtATime(repository, async () => {
    const admin = entryOf(repository, root)
    if (admin) await rm(admin, { recursive: true, force: true })
  })
}

/** The files go all at once, so that a crash never leaves what would pass for an agent's deletions. */
export async function deleteFiles(root: string): Promise<void> {
  const trash = `${privateGitDirectory(root)}.trash`
  const empty = () => rm(trash, { recursive: true, force: true, maxRetries: 3 })
  await empty()
  if (!existsSync(root)) return
  mkdirSync(dirname(trash), { recursive: true })
  renameSync(root, trash)
  await empty()
}

/** Deletes a checkout with all that is in it. */
export async function discard(repository: string, root: string): Promise<void> {
  if (!existsSync(root) && !existsSync(recordOf(root))) return
  await deleteFiles(root)
  await unregister(repository, root)
  discardPrivateGit(root)
}

/** The first numbered place in a folder that no process is using. A crash frees it, with whatever was left there. */
export function takeFreePlace(folder: string): { root: string; release(): void } {
  mkdirSync(folder, { recursive: true })
  for (let number = 1; ; number++) {
    const release = tryLock(join(folder, `.${number}.lock`), { blockMs: 0 })
    if (release) return { root: join(folder, `check-${number}`), release }
  }
}
