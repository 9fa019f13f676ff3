import { existsSync, mkdtempSync, rmSync } from 'node:fs'
import { tmpdir } from 'node:os'
import { join } from 'node:path'
import { oneLine, shellWord } from '../../lib/text.ts'
import { askGit, commitAt, currentBranch, fieldsOf, git, gitWith } from '../../workspace/git/git.ts'
import { mergeTrees } from '../../workspace/worktree/merges.ts'
import { pathsBetween, snapshot } from '../../workspace/worktree/trees.ts'
import type { Context } from './context.ts'
import type { RunEvent, RunState, Seen } from './state.ts'

// In place, a run shares its files with a person. What changes while its worker has no turn is theirs, and is added to
// `startTree`, so that the diff from there stays the run's own work.

const LISTED = 50

const listed = (paths: string[]) => oneLine(paths.join(', '), 600)

export async function seenIn(root: string, tree?: string): Promise<Seen> {
  const [branch, head, stashes] = await Promise.all([
    currentBranch(root),
    commitAt(root, 'HEAD'),
    askGit(root, 'rev-list', '--walk-reflogs', '--count', 'refs/stash'),
  ])
  return { tree: tree ?? (await snapshot(root)), branch, head, stashes: Number(stashes ?? 0) }
}

/** The event that stops the run if the checkout is no longer on its branch. */
export async function offBranch({ checkout }: Context, { seen }: RunState): Promise<RunEvent | undefined> {
  const branch = await currentBranch(checkout)
  if (!seen || branch === seen.branch) return undefined
  const back = seen.branch ? shellWord(seen.branch) : `--detach ${seen.head}`
  const detail =
    `It began on ${seen.branch ?? 'no branch'}, and ${checkout} is now on ${branch ?? 'no branch'}. ` +
    `Go back with \`git switch ${back}\`, or cancel the run.`
  return { type: 'disturbed', detail, taken: [] }
}

/** Accounts for what has happened in the checkout since the run last saw it. Safe to repeat. */
export async function look(context: Context, state: RunState): Promise<RunEvent> {
  const { checkout: root, id } = context
  const switched = await offBranch(context, state)
  if (switched) return switched
  const seen = await seenIn(root)
  const start = state.startTree as string
  // A run that an earlier version began has seen only what it checked.
  const last = state.seen ?? { ...seen, tree: isAsChecked(state) ? (state.evidence?.tree ?? seen.tree) : seen.tree }
  const changed = await pathsBetween(root, last.tree, seen.tree)
  const work = new Set(await pathsBetween(root, start, last.tree))

  const { taken, source } = state.inTurn
    ? await stashedInTurn(root, start, last, seen)
    : { taken: await undone(root, state, last, seen, changed, work), source: last.tree }
  if (taken.some((path) => !state.taken.includes(path)) && state.taken.length < LISTED) {
    const ref = `refs/bullpen/runs/${id}-work`
    if (source) await git(root, 'update-ref', ref, source)
    const restore = source ? `, or with \`git restore --source ${ref} FILE\`` : ''
    const detail =
      `Its work was taken out of the checkout, as by a stash or a reset: ${listed(taken)}. ` +
      `Bring it back with \`git stash pop\` if you stashed it${restore}. Otherwise the worker will do it again.`
    return { type: 'disturbed', detail, taken: taken.slice(0, LISTED) }
  }

  const { theirs, mixed } = state.inTurn
    ? await inTurn(root, state, last, seen, changed, work)
    : { theirs: changed, mixed: [] }
  const after = state.inTurn ? await withPaths(root, last.tree, seen.tree, theirs) : seen.tree
  const merged = await mergeTrees(root, last.tree, start, after)
  const clashes = merged.conflicts.filter((path) => work.has(path) && !taken.includes(path))
  const unclashed = await withPaths(root, merged.tree, start, clashes)
  const settled = [...taken, ...merged.conflicts.filter((path) => !clashes.includes(path))]
  const startTree = await withPaths(root, unclashed, seen.tree, settled)
  const apart = theirs.filter((path) => !clashes.includes(path) && !taken.includes(path))
  return {
    ...{ type: 'looked', seen, startTree },
    theirs: apart.slice(0, LISTED),
    mixed: [...mixed, ...clashes].slice(0, LISTED),
    lost: taken.slice(0, LISTED),
  }
}

function isAsChecked({ stage, reopened }: RunState): boolean {
  return reopened !== null || stage.at === 'confirm'
}

/** The files of the run's work that are again as they were before it, or as in the commit that was checked out. */
async function undone(root: string, state: RunState, last: Seen, now: Seen, changed: string[], work: Set<string>) {
  const touched = changed.filter((path) => work.has(path) && !state.checksWrite.includes(path))
  if (touched.length === 0) return []
  const fromStart = new Set(await pathsBetween(root, state.startTree as string, now.tree))
  const fromHead = last.head && new Set(await pathsBetween(root, last.head, now.tree))
  const gone = new Set(
    fieldsOf(await git(root, 'diff-tree', '-r', '-z', '--name-only', '--diff-filter=D', last.tree, now.tree)),
  )
  const isNowIgnored = (path: string) => gone.has(path) && existsSync(join(root, path))
  return touched.filter((path) => (!fromStart.has(path) || (fromHead && !fromHead.has(path))) && !isNowIgnored(path))
}

/** A worker may undo its own work, so in a turn only a new stash shows that someone took it. */
async function stashedInTurn(root: string, start: string, last: Seen, now: Seen) {
  const taken: string[] = []
  if (now.stashes <= last.stashes) return { taken, source: null }
  const untracked = await askGit(root, 'ls-tree', '-r', '-z', '--name-only', 'refs/stash^3')
  const parts = [
    { tree: 'refs/stash', paths: await pathsBetween(root, 'refs/stash^', 'refs/stash') },
    ...(untracked ? [{ tree: 'refs/stash^3', paths: fieldsOf(untracked) }] : []),
  ]
  const stillChanged = new Set(await pathsBetween(root, 'refs/stash^', now.tree))
  for (const { tree, paths } of parts) {
    const isNew = new Set(await pathsBetween(root, start, tree))
    taken.push(...paths.filter((path) => isNew.has(path) && !stillChanged.has(path)))
  }
  return { taken, source: null }
}

/**
 * Files do not say who wrote them. A commit does, since the worker may not make one unasked: what it holds is the
 * person's, unless it swept up the worker's files as well. Whatever is in doubt stays in the diff, to be reviewed.
 */
async function inTurn(root: string, state: RunState, last: Seen, now: Seen, changed: string[], work: Set<string>) {
  const inCommits = new Set(last.head && now.head ? await pathsBetween(root, last.head, now.head) : [])
  const uncommitted = new Set(inCommits.size > 0 && now.head ? await pathsBetween(root, now.head, now.tree) : [])
  const committed = changed.filter((path) => inCommits.has(path))
  const isSweep = committed.length === changed.length || state.settings.permissions === 'full'
  const theirs = isSweep ? [] : committed.filter((path) => !work.has(path) && !uncommitted.has(path))
  const isInDoubt = (path: string) => inCommits.has(path) || state.others.apart.includes(path)
  return { theirs, mixed: changed.filter((path) => isInDoubt(path) && !theirs.includes(path)) }
}

/** A tree in which these paths are as in another. */
export async function withPaths(root: string, tree: string, source: string, paths: string[]): Promise<string> {
  if (paths.length === 0) return tree
  const wanted = new Set(paths)
  const fields = fieldsOf(await git(root, 'diff-tree', '-r', '-z', '--raw', '--no-abbrev', tree, source))
  const entries = fields.flatMap((path, at) => {
    const [, mode, , object] = fields[at - 1]?.split(' ') ?? []
    return at % 2 === 1 && wanted.has(path) ? `${mode} ${object}\t${path}\0` : []
  })
  const scratch = mkdtempSync(join(tmpdir(), 'bullpen-index-'))
  const env = { GIT_INDEX_FILE: join(scratch, 'index') }
  try {
    await gitWith(root, ['read-tree', tree], { env })
    await gitWith(root, ['update-index', '-z', '--index-info'], { env, input: entries.join('') })
    return (await gitWith(root, ['write-tree'], { env })).stdout.trim()
  } finally {
    rmSync(scratch, { recursive: true, force: true })
  }
}
