import { existsSync } from 'node:fs'
import { basename } from 'node:path'
import { count, oneLine } from '../../lib/text.ts'
import { LIMITS } from '../../protocol/core/limits.ts'
import { askGit, isCheckout } from '../../workspace/git/git.ts'
import { placeOf, readRecord, recordedWorktrees } from '../../workspace/git/private/places.ts'
import { ignoredIn, unchangedCopies } from '../../workspace/worktree/copies.ts'
import { projectOf } from '../../workspace/worktree/making.ts'
import { followMove, leftBehind, presentPath } from '../../workspace/worktree/moves.ts'
import { listWorktrees, removeWorktree } from '../../workspace/worktree/removal.ts'
import { setUpOf } from '../../workspace/worktree/setup.ts'
import { restoreWorktree, rootAround } from '../../workspace/worktree/worktrees.ts'
import { projectAt } from '../projects/project.ts'
import type { Shell } from '../shell/shell.ts'
import { type Check, type Finding, orOk, warning } from './finding.ts'
import { allRuns } from './runs.ts'

export const checkWorktrees: Check = async ({ shell, root: here, hasHub }) => {
  const under = shell.home.worktrees
  const behind = here ? leftBehind(under, here) : []
  const moved = behind.map(({ root }) =>
    warning(`The repository of the worktree ${root} has moved to ${here}.`, 'Repair it.', () =>
      followMove(under, here),
    ),
  )
  // Only the hub knows which are in use.
  if (!hasHub) return moved
  const { origins, isUsed } = await usesIn(shell)
  const roots = [...new Set([...listWorktrees(under), ...recordedWorktrees(under), ...origins.keys()])]
  if (roots.length === 0) return []
  const faults = [...moved]
  for (const root of roots.filter((root) => !behind.some((one) => one.root === root))) {
    const origin = presentPath(under, origins.get(root) ?? (readRecord(root, 'origin') || root))
    if (!isUsed(root)) faults.push(await unused(shell, root, origin))
    else if (!placeOf(root)) faults.push(lost(under, root, origin))
  }
  return orOk(faults, `${count(roots.length, 'worktree is', 'worktrees are')} in use.`)
}

async function usesIn(shell: Shell) {
  const [agents, all] = await Promise.all([shell.call('agents.list', {}), allRuns(shell)])
  const milestones = await shell.call('milestones.list', { limit: LIMITS.listItems })
  const issues = milestones
    .flatMap((one) => one.issues)
    .filter(({ stage }) => stage !== 'merged' && stage !== 'dropped')
  const runs = all.filter((run) => run.status !== 'cancelled' && !run.applied)
  const origins = new Map(
    runs.flatMap(({ workspace, cwd }) => {
      const root = workspace?.branch && rootAround(shell.home.worktrees, workspace.root)
      return root ? [[root, cwd] as const] : []
    }),
  )
  const isUsed = (root: string) =>
    issues.some(({ channel }) => channel?.toLowerCase() === `#${basename(root)}`) ||
    agents.some(({ cwd }) => `${cwd}/`.includes(`/${basename(root)}/`)) ||
    runs.some((run) => basename(root).startsWith(`run-${run.id}`))
  return { origins, isUsed }
}

const IF_MOVED = 'If it was moved, run `bullpen doctor --fix` in its new place.'

function lost(under: string, root: string, origin: string): Finding {
  if (origin === root || !existsSync(origin)) {
    return warning(`The repository that the worktree ${root} was made from is gone.`, IF_MOVED)
  }
  const text = `The worktree ${root} is ${existsSync(root) ? 'damaged' : 'gone'}.`
  return warning(text, 'Make it again from its branch.', () => restoreWorktree(origin, under, root))
}

async function unused(shell: Shell, root: string, origin: string): Promise<Finding> {
  if (!existsSync(root) && existsSync(origin)) {
    const cure = 'Forget it. Unmerged work is saved under refs/bullpen/saved/ first.'
    return warning(`The worktree ${root} is gone, and nothing uses it.`, cure, () => removeWorktree(origin, root))
  }
  const repository = isCheckout(root) && (await askGit(root, 'rev-parse', '--path-format=absolute', '--git-common-dir'))
  if (!repository) {
    return warning(
      `${root} belongs to no repository, so its files cannot be saved to one.`,
      `${IF_MOVED} If not, take what you need from the folder, and delete it.`,
    )
  }
  const text = `Nothing uses the worktree ${root}.`
  const copies = await unchangedCopies(root, setUpOf(root).copied)
  // A ref cannot hold what git ignores, and that may be the only copy of a .env or a database.
  const unsaved = (await ignoredIn(root)).filter((path) => !INSTALLED.test(path) && !copies.includes(path))
  if (unsaved.length > 0) {
    return warning(
      `${text} It holds files that git ignores: ${oneLine(unsaved.join(', '), 200)}`,
      'Take what you need of them, run `git clean -Xdf` there, and then `bullpen doctor --fix`.',
    )
  }
  const cure = `Remove it. Dirty or unmerged work is saved under refs/bullpen/saved/ first.`
  return warning(text, cure, () => remove(shell, repository, root))
}

const INSTALLED = /(^|\/)(node_modules|\.venv)(\/|$)/

async function remove(shell: Shell, repository: string, root: string): Promise<unknown> {
  const origin = projectOf(root)
  const { worktreeTeardown, permissions } = projectAt(shell, origin).settings
  if (!worktreeTeardown) return removeWorktree(repository, root)
  const { withMachine } = await import('../terminal/hub-connection.ts')
  const { closeWorktree } = await import('../../runner/worktrees/index.ts')
  const { signal } = new AbortController()
  return withMachine(shell, origin, (machine) => closeWorktree({ machine, origin, permissions, signal }, root))
}
