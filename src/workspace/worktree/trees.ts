import { copyFileSync, mkdtempSync, rmSync, statSync, utimesSync } from 'node:fs'
import { tmpdir } from 'node:os'
import { join } from 'node:path'
import { askGit, assertCheckout, committer, fieldsOf, git, gitWith } from '../git/git.ts'
import { isStandIn, STOOD_IN_BY_FILES } from '../sandbox/stand-ins.ts'

// A tree id stands for the content of a checkout. Making one touches neither its files, its index nor any branch.

type Indexed = (args: string[], input?: string) => Promise<string>

/** The tree of a checkout as it is now: tracked and untracked files, less ignored ones. `root` is its top. */
export function snapshot(root: string): Promise<string> {
  return withSnapshot(root, async (tree) => tree)
}

/** The same, with a way to run git on the private index that holds that tree. */
export async function withSnapshot<T>(root: string, use: (tree: string, indexed: Indexed) => Promise<T>): Promise<T> {
  assertCheckout(root)
  const scratch = mkdtempSync(join(tmpdir(), 'bullpen-index-'))
  const env = { GIT_INDEX_FILE: join(scratch, 'index') }
  const indexed: Indexed = async (args, input) => (await gitWith(root, args, { env, input })).stdout.trimEnd()
  try {
    const index = await indexOf(root)
    const stamp = copyIndex(index.path, env.GIT_INDEX_FILE)
    if (index.stamp !== stamp) Object.assign(index, { stamp, hidden: await hiddenFiles(root, indexed) })
    for (const { undo, paths } of index.hidden) await indexed(['update-index', undo, '-z', '--stdin'], paths)
    await indexed(['add', '--all', '--', ...(await lessStandIns(root, indexed))])
    return await use(await indexed(['write-tree']), indexed)
  } finally {
    rmSync(scratch, { recursive: true, force: true })
  }
}

/** Pathspecs that leave out the empty files with which a sandbox holds the place of missing settings. */
async function lessStandIns(root: string, indexed: Indexed): Promise<string[]> {
  if (!STOOD_IN_BY_FILES.some((name) => isStandIn(join(root, name)))) return []
  const untracked = fieldsOf(await indexed(['ls-files', '-z', '--others', '--exclude-standard']))
  return untracked.filter((path) => isStandIn(join(root, path))).map((path) => `:(exclude,literal)${path}`)
}

/** Files that git has been told not to look at, each ended by a NUL, and the flag that makes it look. */
interface Hidden {
  undo: string
  paths: string
}

interface KnownIndex {
  path: string
  /** The version of the index from which `hidden` was read. */
  stamp: string
  hidden: Hidden[]
}

const CHECKOUTS_REMEMBERED = 64
const known = new Map<string, KnownIndex>()

async function indexOf(root: string): Promise<KnownIndex> {
  const before = known.get(root)
  if (before && statSync(before.path, { throwIfNoEntry: false })) return before
  if (known.size >= CHECKOUTS_REMEMBERED) known.clear()
  const path = join(await git(root, 'rev-parse', '--absolute-git-dir'), 'index')
  const index = { path, stamp: '', hidden: [] }
  known.set(root, index)
  return index
}

/** The real index spares git from reading every file. Its time goes with it, since git judges by that what to trust. */
function copyIndex(from: string, to: string): string {
  const stats = statSync(from, { throwIfNoEntry: false })
  if (!stats) return ''
  copyFileSync(from, to)
  utimesSync(to, stats.atime, Math.floor(stats.mtimeMs / 1000))
  return `${stats.ino} ${stats.size} ${stats.mtimeMs}`
}

async function hiddenFiles(root: string, indexed: Indexed): Promise<Hidden[]> {
  const entries = fieldsOf(await indexed(['ls-files', '-vz']))
  const tagged = (tag: RegExp) => entries.flatMap((entry) => (tag.test(entry) ? `${entry.slice(2)}\0` : [])).join('')
  const skipped = tagged(/^s /i)
  // A sparse checkout marks in this way the files that it leaves out, and git unmarks any that is there.
  const isSparse = skipped !== '' && (await askGit(root, 'config', '--bool', 'core.sparseCheckout')) === 'true'
  return [
    { undo: '--no-assume-unchanged', paths: tagged(/^[a-z] /) },
    { undo: '--no-skip-worktree', paths: isSparse ? '' : skipped },
  ].filter(({ paths }) => paths !== '')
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

/** Commits exactly this tree on a worktree's branch, unless that is there already. Gives the commit. */
export async function commitTree(root: string, branch: string, tree: string, message: string): Promise<string> {
  const ref = `refs/heads/${branch}`
  const [tip = '', held] = (await git(root, 'rev-parse', ref, `${ref}^{tree}`)).split('\n')
  const commit = held === tree ? tip : await commitOf(root, tree, [tip], message)
  await git(root, 'update-ref', ref, commit, tip)
  await git(root, 'symbolic-ref', 'HEAD', ref)
  await git(root, 'reset', '--quiet')
  return commit
}
