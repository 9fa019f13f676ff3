import { lstatSync } from 'node:fs'
import { join } from 'node:path'
import { askGit, fieldsOf, git } from '../git/git.ts'
import { isAddable } from './add-all.ts'
import { snapshot, withSnapshot } from './trees.ts'

/** Git reads every untracked file for each snapshot, and keeps a copy. More than this is data that nobody has ignored yet. */
const UNTRACKED = { files: 5000, bytes: 100 * 1024 * 1024 }

/** Among such data only this much is saved, since some of it is data too, and would be copied again each turn. */
const AMONG_DATA = { files: 500, bytes: 10 * 1024 * 1024 }

export interface Uncommitted {
  /** Of the checkout's files. Undefined if its last commit has the same. */
  tree: string | undefined
  /** The untracked files that there was no room for. */
  leftOut: string[]
}

export async function uncommittedTree(root: string): Promise<Uncommitted> {
  const untracked = fieldsOf(await git(root, 'ls-files', '-z', '--others', '--exclude-standard'))
  const fitsWhole =
    untracked.length <= UNTRACKED.files && fittingAmong(root, untracked, UNTRACKED).size === untracked.length
  const fitting = fitsWhole ? new Set(untracked) : fittingAmong(root, untracked, AMONG_DATA)
  const leftOut = untracked.filter((path) => !fitting.has(path))
  const tree = await (leftOut.length === 0 ? snapshot(root) : trackedWith(root, [...fitting]))
  const committed = await askGit(root, 'rev-parse', '--verify', '--quiet', 'HEAD^{tree}')
  return { tree: tree === committed ? undefined : tree, leftOut }
}

/** A person's own work is likeliest to be near the top, and small. */
function fittingAmong(root: string, paths: string[], room: typeof UNTRACKED): Set<string> {
  const shallowest = paths
    .map((path) => ({ path, depth: path.split('/').length }))
    .sort((a, b) => a.depth - b.depth)
    .slice(0, UNTRACKED.files)
  const smallest = shallowest
    .map(({ path }) => ({ path, size: lstatSync(join(root, path), { throwIfNoEntry: false })?.size ?? 0 }))
    .sort((a, b) => a.size - b.size)
  const fitting = new Set<string>()
  let bytes = 0
  for (const { path, size } of smallest.slice(0, room.files)) {
    bytes += size
    if (bytes <= room.bytes) fitting.add(path)
  }
  return fitting
}

function trackedWith(root: string, untracked: string[]): Promise<string> {
  const input = untracked.flatMap((path) => (isAddable(root, path) ? `${path}\0` : [])).join('')
  return withSnapshot(
    root,
    async (tree) => tree,
    async (_root, indexed) => {
      await indexed(['add', '--update'])
      await indexed(['update-index', '--add', '--remove', '-z', '--stdin'], input)
    },
  )
}
