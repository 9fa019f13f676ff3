import { BullpenError } from '../../protocol/core/errors.ts'
import type { Looked } from '../../protocol/features/changes/change.ts'
import { askGit, commitAt, currentBranch, git, gitWith, isAncestor } from '../git/git.ts'
import { type Base, baseOf, setBase } from '../worktree/base.ts'
import { type Merged, mergeCommits } from '../worktree/merges.ts'
import { commitOf, snapshot } from '../worktree/trees.ts'

/** A worktree, and where it stands. */
export interface Footing {
  root: string
  branch: string
  head: string
  /** The branch that it lands on. Null if it began on none, or that is gone. */
  base: string | null
  /** The newest commit of that, or with no base, `since`. */
  tip: string
  /** Its own work is what comes after this: the last commit that it took from its base, or the last of its own that landed. */
  since: string
}

export interface Whereabouts {
  root: string
  /** A directory of the person's checkout. */
  origin: string
  branch: string | null
  /** Its base is the forge's branch, as it was last fetched. */
  onForge?: boolean
}

const FORMER_TIPS = 100

/** Where the newest commit of a forge's branch is kept. The local forge's ref leaves no room under `refs/bullpen/forge`. */
export const fetchedRef = (branch: string) => `refs/bullpen/forge-tips/${encodeURIComponent(branch)}`

/** With `onto`, it is measured against that branch in place of its own base. */
export async function footingOf({ root, origin, onForge, ...given }: Whereabouts, onto?: string): Promise<Footing> {
  const branch = given.branch ?? (await currentBranch(root))
  if (!branch) throw new BullpenError('conflict', `${root} is on no branch.`, 'Run `git switch -` there.')
  const [head, recorded] = await Promise.all([git(root, 'rev-parse', 'HEAD'), baseOf(root, branch)])
  const own = recorded ?? (await guessBase(origin, branch, head))
  const name = onto ?? own.name
  const baseRef = onForge ? fetchedRef(name ?? '') : `refs/heads/${name}`
  const tip = name && (await commitAt(root, baseRef))
  if (onto && (!tip || onto === branch))
    throw new BullpenError(
      'not_found',
      `There is no branch "${onto}" to land on in ${origin}.`,
      '`git branch` lists them.',
    )
  if (!tip) return { root, branch, head, base: onForge ? name : null, tip: own.since, since: own.since }

  const since = name === own.name ? await lastTaken({ root, branch, head, tip, since: own.since }, baseRef) : own.since
  if (since !== recorded?.since) await setBase(root, branch, { name: own.name, since })
  return { root, branch, head, base: name, tip, since }
}

/** An agent may merge its base by itself, and the base may have dropped some of that since. */
async function lastTaken({ root, branch, head, tip, since }: Omit<Footing, 'base'>, baseRef: string): Promise<string> {
  if (head === since) return since
  const dropped = await askGit(root, 'merge-base', head, tip, since, ...(await formerTips(root, baseRef, branch)))
  if (dropped && dropped !== since && dropped !== tip && !(await isAncestor(root, dropped, tip))) return dropped
  if (tip === since || !(await isAncestor(root, since, tip))) return since
  // A head that the base has may be work that a person merged by hand, and may yet undo.
  const common = await askGit(root, 'merge-base', head, tip)
  return common && common !== head ? common : since
}

/** Where the base has been. If a person has merged this very work there by hand, that says nothing of what is the base's. */
async function formerTips(root: string, baseRef: string, branch: string): Promise<string[]> {
  const log = await askGit(
    root,
    'log',
    '--walk-reflogs',
    `--max-count=${FORMER_TIPS}`,
    '--format=%H %gs',
    baseRef,
    '--',
  )
  const entries = log?.split('\n').filter(Boolean) ?? []
  if (entries.some((entry) => entry.includes(`${branch}:`) || /^\w+ merge [0-9a-f]{7,}:/.test(entry))) return []
  return entries.map((entry) => entry.slice(0, entry.indexOf(' ')))
}

/** 0.1.0 did not record a base. The branch's log has the commit that it began at. */
async function guessBase(origin: string, branch: string, head: string): Promise<Base> {
  const current = await currentBranch(origin)
  const first = (await askGit(origin, 'rev-list', '--walk-reflogs', `refs/heads/${branch}`, '--'))?.split('\n').at(-1)
  if (!first) return { name: current, since: (await askGit(origin, 'merge-base', 'HEAD', head)) ?? head }
  const listing = await git(origin, 'for-each-ref', '--format=%(refname:lstrip=2)', '--contains', first, 'refs/heads')
  const holders = listing.split('\n').filter((name) => name !== '' && name !== branch && !name.startsWith('bullpen/'))
  if (holders.length === 0 || (current && holders.includes(current))) return { name: current, since: first }
  return { name: holders.length === 1 ? (holders[0] as string) : null, since: first }
}

export async function positionOf({ root, branch, head, base, tip, since }: Footing): Promise<Looked> {
  const status = ['status', '--porcelain', '--untracked-files=normal', '--ignore-submodules=dirty']
  const [own, behind, { stdout }] = await Promise.all([
    git(root, 'rev-list', '--no-merges', '--no-commit-header', '--format=:%s', head, `^${tip}`, `^${since}`, '--'),
    git(root, 'rev-list', '--count', tip, `^${head}`, '--'),
    gitWith(root, status, { maxBytes: 1, env: { GIT_OPTIONAL_LOCKS: '0' } }),
  ])
  const subjects = own === '' ? [] : own.split('\n')
  const subject = subjects.at(-1)?.slice(1, 200) ?? null
  return { branch, base, head, subject, ahead: subjects.length, behind: Number(behind), dirty: stdout !== '' }
}

export const treeOf = (cwd: string, commit: string) => git(cwd, 'rev-parse', `${commit}^{tree}`)

/** A commit that has all that is in the worktree. It is on no branch, unless it is the head. */
export async function workOf({ root, head }: Footing): Promise<string> {
  const [tree, committed] = await Promise.all([snapshot(root), treeOf(root, head)])
  return tree === committed ? head : commitOf(root, tree, [head], 'Uncommitted work')
}

/**
 * What `tip` becomes with the work that came after `since`. If the base has dropped `since`, a plain merge would bring
 * that back as if it were part of the work, so git is shown a base that had it and took it out.
 */
export async function mergedOnto(cwd: string, tip: string, since: string, work: string): Promise<Merged> {
  const hasIt = tip === since || (await isAncestor(cwd, since, tip))
  return mergeCommits(cwd, hasIt ? tip : await commitOf(cwd, `${tip}^{tree}`, [tip, since], 'The base'), work)
}

/** The two trees of what landing this work would do. If it conflicts, they are those of the work by itself. */
export async function patchOf({ root, tip, since }: Footing, work: string) {
  const { tree, conflicts } = await mergedOnto(root, tip, since, work)
  if (conflicts.length === 0) return { from: await treeOf(root, tip), to: tree, conflicts }
  return { from: await treeOf(root, since), to: await treeOf(root, work), conflicts }
}
