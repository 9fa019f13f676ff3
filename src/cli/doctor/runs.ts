import { existsSync } from 'node:fs'
import { basename } from 'node:path'
import { count, oneLine } from '../../lib/text.ts'
import { LIMITS } from '../../protocol/core/limits.ts'
import type { Run } from '../../protocol/features/runs/run.ts'
import { askGit, fieldsOf, git, isCheckout } from '../../workspace/git/git.ts'
import { listWorktrees, removeWorktree } from '../../workspace/worktree/removal.ts'
import type { Shell } from '../shell/shell.ts'
import { type Check, type Finding, orOk, warning } from './finding.ts'

async function allRuns(shell: Shell, before?: string): Promise<Run[]> {
  const page = await shell.call('runs.list', { before, limit: LIMITS.listItems })
  return page.length < LIMITS.listItems ? page : [...page, ...(await allRuns(shell, page.at(-1)?.id))]
}

const isUnfinished = ({ status }: Run) => status !== 'completed' && status !== 'cancelled'

export const checkRuns: Check = async ({ shell, hasHub }) => {
  if (!hasHub) return []
  const unfinished = (await allRuns(shell)).filter(isUnfinished)
  const faults = unfinished.flatMap(({ id, waitingFor, workspace }) => {
    const cancel = `\`bullpen runs cancel ${id}\``
    if (waitingFor?.startsWith('the runner')) {
      return warning(`The run ${id} waits for ${waitingFor}.`, `Start that runner, or give the run up: ${cancel}.`)
    }
    const isLost = workspace?.root.startsWith(shell.home.worktrees) && !existsSync(workspace.root)
    return isLost
      ? warning(`The worktree of the run ${id} is gone: ${workspace?.root}.`, `Give the run up: ${cancel}.`)
      : []
  })
  return orOk(faults, `${count(unfinished.length, 'run is', 'runs are')} unfinished, and none is orphaned.`)
}

export const checkWorktrees: Check = async ({ shell, hasHub }) => {
  const roots = listWorktrees(shell.home.worktrees)
  // Only the hub knows which are in use.
  if (!hasHub || roots.length === 0) return []
  const [agents, runs] = await Promise.all([shell.call('agents.list', {}), allRuns(shell)])
  const milestones = await shell.call('milestones.list', { limit: LIMITS.listItems })
  const issues = milestones
    .flatMap((one) => one.issues)
    .filter(({ stage }) => stage !== 'merged' && stage !== 'dropped')
  const isUsed = (root: string) =>
    issues.some(({ channel }) => channel?.toLowerCase() === `#${basename(root)}`) ||
    agents.some(({ cwd }) => `${cwd}/`.includes(`/${basename(root)}/`)) ||
    runs.some((run) => basename(root).startsWith(`run-${run.id}`) && run.status !== 'cancelled' && !run.applied)
  const faults = await Promise.all(roots.filter((root) => !isUsed(root)).map(unused))
  return orOk(faults, `${count(roots.length, 'worktree is', 'worktrees are')} in use.`)
}

async function unused(root: string): Promise<Finding> {
  const repository = isCheckout(root) && (await askGit(root, 'rev-parse', '--path-format=absolute', '--git-common-dir'))
  if (!repository) {
    return warning(
      `${root} belongs to no repository, so its files cannot be saved to one.`,
      'Take what you need from it, and delete it.',
    )
  }
  const text = `Nothing uses the worktree ${root}.`
  const ignored = await git(root, 'ls-files', '-z', '--others', '--ignored', '--exclude-standard', '--directory')
  // A ref cannot hold what git ignores, and that may be the only copy of a .env or a database.
  const unsaved = fieldsOf(ignored).filter((path) => basename(path) !== 'node_modules')
  if (unsaved.length > 0) {
    return warning(
      `${text} It holds files that git ignores: ${oneLine(unsaved.join(', '), 200)}`,
      'Take what you need of them, run `git clean -Xdf` there, and then `bullpen doctor --fix`.',
    )
  }
  const cure = `Remove it. Dirty or unmerged work is saved under refs/bullpen/saved/ first.`
  return warning(text, cure, () => removeWorktree(repository, root))
}
