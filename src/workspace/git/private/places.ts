import { closeSync, constants, existsSync, ftruncateSync, mkdirSync, openSync, readdirSync, writeSync } from 'node:fs'
import { basename, dirname, join, resolve } from 'node:path'
import { checkoutAround } from '../../../lib/checkout.ts'
import { writePrivateFile } from '../../../lib/private-file.ts'
import { sha256 } from '../../../lib/sha256.ts'
import { BullpenError } from '../../../protocol/core/errors.ts'
import { entriesIn, realPath } from '../../paths.ts'
import { statsOf } from '../../stamps.ts'
import { textOf } from '../../text-file.ts'

/** Beside the worktrees. No worktree's name has a dot first, or a word after a dot. */
export const PRIVATE_DIRECTORIES = '.git-dirs'

/** A worktree of Bullpen's, and its directories in the user's repository. */
export interface Place {
  root: string
  /** `worktrees/NAME` in `common`. */
  admin: string
  common: string
}

/** The git directory that sandboxed commands write. Nothing in it can be trusted. */
export function privateGitDirectory(root: string): string {
  return join(dirname(root), PRIVATE_DIRECTORIES, basename(root))
}

/** What Bullpen knows about the private directory. No sandboxed command may write it. */
export function recordOf(root: string, ...names: string[]): string {
  return join(`${privateGitDirectory(root)}.record`, ...names)
}

/** The name of the folder that holds what is made from a checkout. */
export function folderFor(repository: string): string {
  return `${basename(repository)}-${sha256(repository).slice(0, 8)}`
}

/** Null unless this is the top of a linked worktree that Bullpen made. */
export function placeOf(path: string): Place | null {
  const root = realPath(path)
  const pointer = pointerIn(root)
  if (pointer === null) return null
  const recorded = readRecord(root, 'admin')
  // The pointer counts too, for a repository that was moved and repaired.
  const place = linked(root, recorded) ?? linked(root, pointer)
  return place && (recorded !== '' || hasOurPath(place)) ? place : null
}

/** The same, but it refuses a worktree in which git would be left to find the private directory. */
export function trustedPlace(root: string): Place | null {
  const place = placeOf(root)
  if (place || !pointsInside(root)) return place
  const hint = 'If the repository was moved, run `bullpen doctor --fix` in it.'
  throw new BullpenError('conflict', `The repository that ${root} was made from no longer knows it.`, hint)
}

/** Marks a linked worktree as Bullpen's, and makes its private directory, which stays the same one until it is removed. */
export function claimWorktree(path: string): void {
  const root = realPath(path)
  const place = placeOf(root) ?? linked(root, pointerIn(root) ?? '')
  if (!place) return
  mkdirSync(privateGitDirectory(root), { recursive: true })
  mkdirSync(recordOf(root, 'users'), { recursive: true })
  if (readRecord(root, 'admin') !== place.admin) writeRecord(root, 'admin', place.admin)
}

/** The worktree of ours that a directory is in, even from inside one of its submodules. */
export function worktreeAround(directory: string): Place | null {
  const top = checkoutAround(realPath(directory))
  return top ? (placeOf(top) ?? (top === dirname(top) ? null : worktreeAround(dirname(top)))) : null
}

/**
 * The top of the person's checkout that a worktree was made from, or its own if there is none. Only a checkout of the
 * same repository counts, so a record that an agent forged in its workspace borrows nobody's trust.
 */
export function originOf({ root, admin, common }: Place): string {
  const isOfIt = (checkout: string) => checkout !== '' && checkout !== root && commonOf(checkout) === common
  const recorded = readRecord(root, 'origin')
  if (isOfIt(recorded)) return recorded
  // Earlier versions did not write it down.
  const others = checkoutsOf(admin).filter(isOfIt)
  const named = others.find((checkout) => folderFor(checkout) === basename(dirname(root)))
  return named ?? others.find((checkout) => !placeOf(checkout)) ?? root
}

/** The git directory that a checkout shares with its repository's other worktrees. Null if it is no checkout. */
export function commonOf(checkout: string): string | null {
  const own = placeOf(checkout)?.admin ?? pointerIn(checkout) ?? join(checkout, '.git')
  return existsSync(join(own, 'HEAD')) ? realPath(resolve(own, lineIn(join(own, 'commondir')))) : null
}

/** The same for a directory that has been renamed, and another for a copy of it. */
export function identityOf(directory: string): string {
  const stats = statsOf(directory)
  return `${stats?.ino} ${stats?.birthtimeNs}`
}

/** The linked worktrees that a repository has entries for, whether or not they are there. */
export function listedWorktrees(common: string): { root: string; admin: string }[] {
  return entriesIn(join(common, 'worktrees')).map((admin) => ({ root: checkoutOf(admin), admin }))
}

/** The worktrees under a directory that have a record, whether or not they are there. */
export function recordedWorktrees(under: string): string[] {
  return entriesIn(realPath(under)).flatMap((folder) =>
    entriesIn(join(folder, PRIVATE_DIRECTORIES), ({ name }) => name.endsWith('.record')).map((record) =>
      join(folder, basename(record, '.record')),
    ),
  )
}

/** Empty if there is none. It has no limit, since one lists every ref of the repository. */
export function readRecord(root: string, name: string): string {
  return textOf(recordOf(root, name), { mostBytes: Infinity })
}

export function writeRecord(root: string, name: string, text: string): void {
  writePrivateFile(recordOf(root, name), text, { fsync: false })
}

export function pointsInside(root: string): boolean {
  return pointerIn(root)?.endsWith(`/${PRIVATE_DIRECTORIES}/${basename(root)}`) ?? false
}

/** In place, since a sandbox has this very file mounted. Git ignores the padding, so it never reads half a path. */
export function pointAt(root: string, gitDirectory: string): void {
  if (pointerIn(root) === gitDirectory) return
  const path = join(root, '.git')
  const line = Buffer.from(`gitdir: ${gitDirectory}\n`)
  const padded = Buffer.alloc(Math.max(line.length, Number(statsOf(path)?.size ?? 0)), '\n')
  line.copy(padded)
  const file = openSync(path, constants.O_WRONLY | constants.O_NOFOLLOW)
  try {
    writeSync(file, padded, 0, padded.length, 0)
    ftruncateSync(file, line.length)
  } finally {
    closeSync(file)
  }
}

export function pointerIn(root: string): string | null {
  const path = join(root, '.git')
  return statsOf(path)?.isFile() ? resolve(root, lineIn(path).replace(/^gitdir: /, '')) : null
}

/** Only a repository that lists the worktree counts, so a pointer that an agent forged leads to nobody else's. */
function linked(root: string, path: string): Place | null {
  if (path === '') return null
  const admin = realPath(path)
  const common = dirname(dirname(admin))
  const isListed = basename(dirname(admin)) === 'worktrees' && checkoutOf(admin) === root
  return isListed && resolve(admin, lineIn(join(admin, 'commondir'))) === common ? { root, admin, common } : null
}

function checkoutOf(admin: string): string {
  return realPath(dirname(resolve(admin, lineIn(join(admin, 'gitdir')))))
}

/** Earlier versions left no mark, but their folder is named after a checkout of the same repository. */
function hasOurPath({ root, admin }: Place): boolean {
  const folder = basename(dirname(root))
  return /-[0-9a-f]{8}$/.test(folder) && checkoutsOf(admin).some((checkout) => folderFor(checkout) === folder)
}

function checkoutsOf(admin: string): string[] {
  const others = readdirSync(dirname(admin)).map((name) => checkoutOf(join(dirname(admin), name)))
  return [dirname(dirname(dirname(admin))), ...others]
}

function lineIn(path: string): string {
  return textOf(path).replace(/[\r\n]+$/, '')
}
