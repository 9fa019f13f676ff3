import { lstatSync } from 'node:fs'
import { join } from 'node:path'
import { askGit, fieldsOf, git } from '../git/git.ts'
import { snapshot, withSnapshot } from './trees.ts'

/** Git reads every untracked file for each snapshot, and keeps a copy. More than this is data that nobody has ignored yet. */
const UNTRACKED = { files: 5000, bytes: 100 * 1024 * 1024 }

/** The tree of a checkout's files, unless its last commit has them all. */
export async function uncommittedTree(root: string): Promise<{ tree: string; hasUntracked: boolean } | undefined> {
  const untracked = fieldsOf(await git(root, 'ls-files', '-z', '--others', '--exclude-standard'))
  const sizeOf = (path: string) => lstatSync(join(root, path), { throwIfNoEntry: false })?.size ?? 0
  const hasUntracked =
    untracked.length <= UNTRACKED.files && untracked.reduce((sum, path) => sum + sizeOf(path), 0) <= UNTRACKED.bytes
  const tree = await (hasUntracked ? snapshot(root) : trackedOnly(root))
  const committed = await askGit(root, 'rev-parse', '--verify', '--quiet', 'HEAD^{tree}')
  return tree === committed ? undefined : { tree, hasUntracked }
}

function trackedOnly(root: string): Promise<string> {
  return withSnapshot(
    root,
    async (tree) => tree,
    async (_root, indexed) => void (await indexed(['add', '--update'])),
  )
}
