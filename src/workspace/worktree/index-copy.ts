import { copyFileSync, statSync, utimesSync } from 'node:fs'
import { rm } from 'node:fs/promises'
import { join } from 'node:path'
import { askGit, commitAt, fieldsOf, git } from '../git/git.ts'

/** Runs git on a private index. */
export type Indexed = (args: string[], input?: string) => Promise<string>

interface Known {
  path: string
  /** The version of the index from which the rest was read. */
  stamp: string
  /** Files that git has been told not to look at, parted by NULs, and the flag that makes it look. */
  hidden: { undo: string; paths: string }[]
  /** Entries that name a commit of another repository. */
  gitlinks: string[]
}

const CHECKOUTS_REMEMBERED = 64
const known = new Map<string, Known>()

/** Starts a private index at `copy` from the checkout's own, with no file hidden from git. Gives its gitlinks. */
export async function copyIndex(root: string, copy: string, indexed: Indexed): Promise<string[]> {
  const index = await indexOf(root)
  const stamp = copyWithTime(index.path, copy)
  let { hidden, gitlinks } = index
  if (stamp === '' || stamp !== index.stamp) {
    const list = () => indexed(['ls-files', '-z', '-v', '--stage'])
    const listing = stamp === '' ? null : await list().catch(() => null)
    if (listing === null) await startFromHead(root, copy, indexed)
    ;({ hidden, gitlinks } = await marksIn(root, fieldsOf(listing ?? (await list()))))
    Object.assign(index, { stamp: listing === null ? '' : stamp, hidden, gitlinks })
  }
  for (const { undo, paths } of hidden) await indexed(['update-index', undo, '-z', '--stdin'], paths)
  return gitlinks
}

async function indexOf(root: string): Promise<Known> {
  const before = known.get(root)
  if (before && statSync(before.path, { throwIfNoEntry: false })) return before
  if (known.size >= CHECKOUTS_REMEMBERED) known.clear()
  const path = join(await git(root, 'rev-parse', '--absolute-git-dir'), 'index')
  const index = { path, stamp: '', hidden: [], gitlinks: [] }
  known.set(root, index)
  return index
}

/** The real index spares git from reading every file. Its time goes with it, since git judges by that what to trust. */
function copyWithTime(from: string, to: string): string {
  const stats = statSync(from, { throwIfNoEntry: false })
  if (!stats) return ''
  copyFileSync(from, to)
  utimesSync(to, stats.atime, Math.floor(stats.mtimeMs / 1000))
  return `${stats.ino} ${stats.size} ${stats.mtimeMs}`
}

/** For an index that is missing or damaged. From an empty one, tracked files that are also ignored would seem gone. */
async function startFromHead(root: string, copy: string, indexed: Indexed): Promise<void> {
  await rm(copy, { force: true })
  if (await commitAt(root, 'HEAD')) await indexed(['read-tree', 'HEAD'])
}

async function marksIn(root: string, entries: string[]): Promise<Pick<Known, 'hidden' | 'gitlinks'>> {
  const tagged = (tag: RegExp) =>
    entries.flatMap((entry) => (tag.test(entry) ? entry.slice(entry.indexOf('\t') + 1) : []))
  const skipped = tagged(/^s /i)
  // A sparse checkout marks in this way the files that it leaves out, and git unmarks any that is there.
  const isSparse = skipped.length > 0 && (await askGit(root, 'config', '--bool', 'core.sparseCheckout')) === 'true'
  const hidden = [
    { undo: '--no-assume-unchanged', paths: tagged(/^[a-ln-z] /).join('\0') },
    { undo: '--no-skip-worktree', paths: isSparse ? '' : skipped.join('\0') },
  ]
  return { hidden: hidden.filter(({ paths }) => paths !== ''), gitlinks: tagged(/^. 160000 /) }
}
