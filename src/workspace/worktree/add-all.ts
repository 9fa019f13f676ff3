import { accessSync, constants, lstatSync } from 'node:fs'
import { basename, join } from 'node:path'
import { askGit, currentBranch, fieldsOf } from '../git/git.ts'
import { isStandIn, STOOD_IN_BY_FILES } from '../sandbox/stand-ins.ts'
import { baseOf } from './base.ts'
import { copiesIn } from './exposed.ts'
import type { Indexed } from './index-copy.ts'

const UNTRACKED = ['ls-files', '-z', '--others', '--exclude-standard']
const CHANGED = ['diff-files', '-z', '--ignore-submodules=dirty']
const ATTEMPTS = 3

/** `git add --all`, less what no commit can hold or should: other repositories, set-up's copies, and files that are special or cannot be read. */
export async function addAll(root: string, indexed: Indexed, gitlinks: string[]): Promise<void> {
  const strays = await straysAmong(root, gitlinks)
  await forget(indexed, strays)
  const [untracked, retyped] = await Promise.all([
    indexed(UNTRACKED),
    indexed([...CHANGED, '--raw', '--diff-filter=T']),
  ])
  const inPlaceOfFiles = [...retyped.matchAll(/:\d+ 160000 [^\0]*\0([^\0]*)\0/g)].map(([, path = '']) => path)
  await forget(indexed, inPlaceOfFiles)

  const copies = copiesIn(root)
  const leftOut = [
    ...fieldsOf(untracked).filter((path) => isNoFile(root, path) || copies.includes(path)),
    ...inPlaceOfFiles,
  ]
  const pathspecs = ['.', ...leftOut.map((path) => `:(exclude,literal)${path}`)].join('\0')
  const add = ['add', '--all', '--sparse', '--ignore-errors', '--pathspec-from-file=-', '--pathspec-file-nul']
  for (let attempt = 1; ; attempt++) {
    try {
      return void (await indexed(add, pathspecs))
    } catch (error) {
      // Git also gives up if a file goes while it looks, as those of a build or an editor do.
      if (await isRestUnaddable(root, indexed)) return
      if (attempt === ATTEMPTS) throw error
    }
  }
}

/** Whether git could take a path that it lists as untracked. */
export function isAddable(root: string, path: string): boolean {
  return !isNoFile(root, path) && kindOf(root, path) === 'ordinary'
}

/** Git lists another repository with a slash. A sandbox holds the place of missing settings with an empty file. */
function isNoFile(root: string, path: string): boolean {
  return path.endsWith('/') || (STOOD_IN_BY_FILES.includes(basename(path)) && isStandIn(join(root, path)))
}

/** What `git add` makes of a nested repository: a pointer to a commit that nobody else can get. */
async function straysAmong(root: string, gitlinks: string[]): Promise<string[]> {
  if (gitlinks.length === 0) return []
  const named = await askGit(root, 'config', '-z', '--file', '.gitmodules', '--get-regexp', '^submodule\\..*\\.path$')
  const declared = new Set(fieldsOf(named ?? '').map((setting) => setting.slice(setting.indexOf('\n') + 1)))
  let strays = gitlinks.filter((path) => !declared.has(path))
  if (strays.length === 0) return []
  // One that the project already has is not ours to take out.
  const branch = await currentBranch(root)
  const base = branch ? await baseOf(root, branch) : null
  for (const commit of base ? [base.since, `refs/heads/${base.name}`] : ['HEAD']) {
    const listing = await askGit(root, '--literal-pathspecs', 'ls-tree', '-z', commit, '--', ...strays)
    const had = fieldsOf(listing ?? '').filter((entry) => entry.startsWith('160000'))
    strays = strays.filter((path) => !had.some((entry) => entry.endsWith(`\t${path}`)))
  }
  return strays
}

/**
 * After a failed `add`: whether all that it left is such that git could never take it. An unreadable file stays as the
 * index has it, and a tracked file that has become a pipe or a socket is gone.
 */
async function isRestUnaddable(root: string, indexed: Indexed): Promise<boolean> {
  const listings = await Promise.all([indexed(UNTRACKED), indexed([...CHANGED, '--name-only'])])
  const rest = listings.flatMap(fieldsOf).filter((path) => !isNoFile(root, path))
  const kinds = rest.map((path) => kindOf(root, path))
  if (kinds.includes('ordinary')) return false
  await forget(
    indexed,
    rest.filter((_, at) => kinds[at] === 'special'),
  )
  return true
}

function kindOf(root: string, path: string): 'ordinary' | 'special' | 'unreadable' {
  // Names that stand for `.git` on some file system, which git refuses on all of them.
  if (/(^|[/\\])(\.git|git~1)[. ]*([/\\:]|$)/i.test(path)) return 'special'
  try {
    const stats = lstatSync(join(root, path), { throwIfNoEntry: false })
    if (stats?.isSymbolicLink()) return basename(path).toLowerCase() === '.gitmodules' ? 'special' : 'ordinary'
    if (!stats || stats.isDirectory()) return 'ordinary'
    if (!stats.isFile()) return 'special'
    accessSync(join(root, path), constants.R_OK)
    return 'ordinary'
  } catch {
    return 'unreadable'
  }
}

async function forget(indexed: Indexed, paths: string[]): Promise<void> {
  if (paths.length > 0) await indexed(['update-index', '--force-remove', '-z', '--stdin'], paths.join('\0'))
}
