import { BullpenError } from '../../protocol/core/errors.ts'
import { fieldsOf, gitWith } from '../git/git.ts'
import { commitOf, withSnapshot } from './trees.ts'

const UNKNOWN_OPTION = 129

export interface Merged {
  /** Files that conflict hold git's markers. */
  tree: string
  conflicts: string[]
}

/** What merging two commits would give. It changes no file, and needs git 2.38. */
export async function mergeCommits(cwd: string, ours: string, theirs: string): Promise<Merged> {
  const args = ['merge-tree', '--write-tree', '--name-only', '--no-messages', '-z', ours, theirs]
  const { stdout, code } = await gitWith(cwd, args, { allow: [1, UNKNOWN_OPTION] })
  if (code === UNKNOWN_OPTION) throw new BullpenError('conflict', 'Merging needs git 2.38 or later.', 'Upgrade git.')
  const [tree, ...conflicts] = fieldsOf(stdout)
  if (!tree) throw new BullpenError('conflict', `Git could not merge ${theirs} into ${ours} in ${cwd}.`)
  return { tree, conflicts: [...new Set(conflicts)] }
}

export async function mergeTrees(cwd: string, base: string, ours: string, theirs: string): Promise<Merged> {
  if (base === ours || base === theirs || ours === theirs) return { tree: base === ours ? theirs : ours, conflicts: [] }
  const parent = await commitOf(cwd, base, [], 'base')
  const [left, right] = await Promise.all([
    commitOf(cwd, ours, [parent], 'ours'),
    commitOf(cwd, theirs, [parent], 'theirs'),
  ])
  return mergeCommits(cwd, left, right)
}

/** Makes in a checkout's files the change from one tree to another, and keeps their other changes. Safe to repeat. */
export function applyChange(root: string, from: string, to: string): Promise<string[]> {
  return withSnapshot(root, async (now, indexed) => {
    const { tree, conflicts } = await mergeTrees(root, from, now, to)
    if (tree !== now) await indexed(['read-tree', '-m', '-u', now, tree])
    return conflicts
  })
}
