import { existsSync, mkdirSync } from 'node:fs'
import { basename, dirname, join, relative } from 'node:path'
import { tryJson } from '../../lib/json.ts'
import { orUndefined } from '../../lib/or-undefined.ts'
import { writePrivateFile } from '../../lib/private-file.ts'
import { sha256 } from '../../lib/sha256.ts'
import { HostileDirectory } from '../git/private/hostile.ts'
import {
  commonOf,
  identityOf,
  listedWorktrees,
  pointAt,
  pointerIn,
  readRecord,
  recordedWorktrees,
  recordOf,
  writeRecord,
} from '../git/private/places.ts'
import { entriesIn, isWithin, realPath } from '../paths.ts'
import { textOf } from '../text-file.ts'

// Runs and agents store the path of the checkout that they began in. When that moves, a forwarding record beside the
// worktrees leads from the stored path to the present one. `under` is always the directory of a home's worktrees.

export interface Move {
  from: string
  to: string
  /** It is the very same directory, and not a copy, so trust and grants go with it. */
  isSame: boolean
}

const movesFile = (under: string) => join(under, '.moves.json')
const isCheckout = (path: string) => existsSync(join(path, '.git'))

function movesIn(under: string): Move[] {
  const moves = tryJson(textOf(movesFile(under)))
  return Array.isArray(moves) ? moves : []
}

/** Where a stored path is now. One that is still there, or whose checkout cannot be found, is given back as it is. */
export function presentPath(under: string, path: string): string {
  if (existsSync(path)) return path
  const known = () => movesIn(under).find(({ from, to }) => isWithin(from, path) && !isCheckout(from) && isCheckout(to))
  const move = known() ?? (lookNearby(under, path) ? known() : undefined)
  return move ? join(move.to, relative(move.from, path)) : path
}

/** The same for the top of a checkout that was trusted or given a grant. */
export function sameCheckout(under: string, root: string): string {
  if (existsSync(root)) return root
  return movesIn(under).find(({ from, isSame }) => from === root && isSame)?.to ?? root
}

export function formerPaths(under: string, checkout: string): string[] {
  return movesIn(under).flatMap(({ from, to }) => (to === checkout && !isCheckout(from) ? from : []))
}

/**
 * The path at which a checkout was first seen, which stays the same however it is moved. A checkout with no worktree
 * leaves no forwarding record, so this keeps notes of its own, by the directory's identity and by its path.
 */
export function firstPath(under: string, checkout: string): string {
  if (!existsSync(checkout)) return noteOn(under, checkout) || checkout
  const identity = identityOf(checkout)
  // Without a time of birth, a new directory could pass for a deleted one.
  const keys = identity.endsWith(' 0') ? [checkout] : [identity, checkout]
  const noted = keys.map((key) => noteOn(under, key))
  const [former] = noted.some(Boolean) ? [] : formerPaths(under, checkout)
  const first = noted.find(Boolean) ?? (former ? noteOn(under, former) || former : checkout)
  for (const key of keys.filter((_, at) => noted[at] !== first)) {
    orUndefined(() => {
      mkdirSync(dirname(noteFile(under, key)), { recursive: true, mode: 0o700 })
      writePrivateFile(noteFile(under, key), first, { fsync: false })
    })
  }
  return first
}

const noteFile = (under: string, key: string) => join(under, '.first-paths', sha256(key).slice(0, 16))
const noteOn = (under: string, key: string) => textOf(noteFile(under, key))

/** Our worktrees of this checkout's repository that still look for it where it no longer is. */
export function leftBehind(under: string, checkout: string): { root: string; admin: string; former: string }[] {
  const common = commonOf(checkout)
  return (common ? listedWorktrees(common) : []).flatMap(({ root, admin }) => {
    const former = isWithin(realPath(under), root) && (readRecord(root, 'admin') || pointerIn(root))
    // A copy of a repository lists the same worktrees, and they stay with the original.
    return former && !existsSync(former) && basename(dirname(former)) === 'worktrees' ? { root, admin, former } : []
  })
}

/** Repairs them, and writes down where their checkout has gone. It costs a few small reads if nothing has moved. */
export function followMove(under: string, checkout: string): void {
  for (const { root, admin, former } of leftBehind(under, checkout)) {
    const [before, now] = [dirname(dirname(former)), dirname(dirname(admin))]
    const from = readRecord(root, 'origin') || dirname(before)
    const beside = join(now, relative(before, from))
    const to = [from, beside].find((path) => commonOf(path) === now) ?? checkout
    if (from !== to) noteMove(under, { from, to, isSame: readRecord(root, 'identity') === identityOf(now) })
    if (pointerIn(root)) pointAt(root, admin)
    if (!existsSync(recordOf(root))) continue
    lendAgain(root, [before, now], [from, to])
    for (const [name, text] of Object.entries({ origin: to, identity: identityOf(now), admin })) {
      writeRecord(root, name, text)
    }
  }
}

function noteMove(under: string, move: Move): void {
  const earlier = movesIn(under)
    .filter(({ from }) => from !== move.from && from !== move.to)
    .map((one) => (one.to === move.from ? { ...one, to: move.to, isSame: one.isSame && move.isSame } : one))
  writePrivateFile(movesFile(under), JSON.stringify([...earlier, move]))
}

/** Submodules borrow their objects from the person's copies, by path. */
function lendAgain(root: string, ...moves: [string, string][]): void {
  const files = new HostileDirectory(root)
  for (const path of Object.keys(Object(tryJson(readRecord(root, 'submodules'))))) {
    const name = `${path}/.git/objects/info/alternates`
    const lender = files.text(name)
    const [from, to] = moves.find(([former]) => lender.startsWith(`${former}/`)) ?? []
    if (from) files.write(name, to + lender.slice(from.length))
  }
}

/** Looks for a checkout that was renamed, or put into the folder next to it, and says whether it found it. */
function lookNearby(under: string, path: string): boolean {
  const root = recordedWorktrees(under).find((one) => {
    const origin = readRecord(one, 'origin')
    return origin !== '' && isWithin(origin, path) && !isCheckout(origin)
  })
  if (!root) return false
  const [origin, identity] = [readRecord(root, 'origin'), readRecord(root, 'identity')]
  let gone = origin
  while (!existsSync(dirname(gone))) gone = dirname(gone)
  const found = entriesIn(dirname(gone), (entry) => entry.isDirectory())
    .flatMap((near) => [near, join(near, basename(gone))])
    .map((near) => join(near, relative(gone, origin)))
    .find((near) => {
      const common = commonOf(near)
      return common !== null && identityOf(common) === identity
    })
  if (found) followMove(under, found)
  return found !== undefined
}
