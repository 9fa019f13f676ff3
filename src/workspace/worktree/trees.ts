import { mkdtempSync, rmSync } from 'node:fs'
import { tmpdir } from 'node:os'
import { join } from 'node:path'
import { assertCheckout, committer, fieldsOf, git, gitWith } from '../git/git.ts'
import { addAll } from './add-all.ts'
import { copyIndex, type Indexed } from './index-copy.ts'

// A tree id stands for the content of a checkout. Making one touches neither its files, its index nor any branch.

/** In place of settings of the user's with which a snapshot would fail, miss a change, or write in their repository. */
const SETTINGS = [
  'core.safecrlf=false',
  'core.splitIndex=false',
  'core.ignoreStat=false',
  'index.sparse=false',
  'sparse.expectFilesOutsideOfPatterns=false',
  // These two are git's fastest for many new objects.
  'core.looseCompression=1',
  'core.fsyncMethod=batch',
]
const PLAIN_PATHSPECS = { GIT_LITERAL_PATHSPECS: undefined, GIT_ICASE_PATHSPECS: undefined }

/**
 * The tree of a checkout as it is now: tracked and untracked files, less ignored ones and nested repositories. `root`
 * is its top.
 */
export function snapshot(root: string): Promise<string> {
  return withSnapshot(root, async (tree) => tree)
}

/** The same, with a way to run git on the private index that holds that tree. */
export async function withSnapshot<T>(
  root: string,
  use: (tree: string, indexed: Indexed) => Promise<T>,
  add = addAll,
): Promise<T> {
  assertCheckout(root)
  const scratch = mkdtempSync(join(tmpdir(), 'bullpen-index-'))
  const env = { ...PLAIN_PATHSPECS, GIT_INDEX_FILE: join(scratch, 'index') }
  const indexed: Indexed = async (args, input) =>
    (await gitWith(root, args, { env, input, config: SETTINGS })).stdout.trimEnd()
  try {
    await add(root, indexed, await copyIndex(root, env.GIT_INDEX_FILE, indexed))
    return await use(await indexed(['write-tree']), indexed)
  } finally {
    rmSync(scratch, { recursive: true, force: true })
  }
}

/** Whether the files are surely still those in a snapshot's index. It costs far less than another snapshot. */
export async function isUntouched(indexed: Indexed): Promise<boolean> {
  const listings = await Promise.all([
    indexed(['diff-files', '--raw', '--ignore-submodules=dirty']),
    indexed(['ls-files', '-z', '--others', '--exclude-standard']),
  ])
  return listings.every((listing) => listing === '')
}

export async function pathsBetween(cwd: string, from: string, to: string): Promise<string[]> {
  return from === to ? [] : fieldsOf(await git(cwd, 'diff-tree', '-r', '-z', '--name-only', from, to))
}

/** A commit on no branch. It runs no hook, and asks for no passphrase. */
export async function commitOf(cwd: string, tree: string, parents: string[], message: string): Promise<string> {
  const args = ['commit-tree', '--no-gpg-sign', ...parents.flatMap((parent) => ['-p', parent]), tree]
  return (await gitWith(cwd, args, { env: await committer(cwd), input: message })).stdout.trim()
}
