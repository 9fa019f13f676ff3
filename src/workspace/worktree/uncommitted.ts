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
  const fitsWhole = untracked.length <= UNTRACKED.files && bytesOf(root, untracked) <= UNTRACKED.bytes
  const fitting = new Set(fitsWhole ? untracked : likeliestWork(root, untracked))
  const leftOut = untracked.filter((path) => !fitting.has(path))
  const tree = await (fitsWhole ? snapshot(root) : trackedWith(root, [...fitting]))
  const committed = await askGit(root, 'rev-parse', '--verify', '--quiet', 'HEAD^{tree}')
  return { tree: tree === committed ? undefined : tree, leftOut }
}

function bytesOf(root: string, paths: string[]): number {
  return paths.reduce((sum, path) => sum + (lstatSync(join(root, path), { throwIfNoEntry: false })?.size ?? 0), 0)
}

/** Data and dependencies come in crowds. So a file counts for less, the more others share the directories above it. */
function likeliestWork(root: string, paths: string[]): string[] {
  const above = (path: string) => [...path.matchAll(/\//g)].map(({ index }) => path.slice(0, index))
  const counts = new Map<string, number>()
  for (const directory of paths.flatMap(above)) counts.set(directory, (counts.get(directory) ?? 0) + 1)
  const ranked = paths
    .map((path) => ({ path, crowd: above(path).reduce((sum, directory) => sum + (counts.get(directory) ?? 0), 0) }))
    .sort((a, b) => a.crowd - b.crowd)
    .slice(0, UNTRACKED.files)
    .map((file) => ({ ...file, bytes: bytesOf(root, [file.path]) }))
    .sort((a, b) => a.crowd - b.crowd || a.bytes - b.bytes)
  const chosen: string[] = []
  let room = AMONG_DATA.bytes
  for (const { path, bytes } of ranked) {
    if (bytes > room || chosen.length === AMONG_DATA.files) continue
    room -= bytes
    chosen.push(path)
  }
  return chosen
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
