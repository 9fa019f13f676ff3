import { closeWorktree, ensureSetUp, openWorktree, type Use } from '../../runner/worktrees/index.ts'
import { footingOf, treeOf } from '../../workspace/change/footing.ts'
import { takeInBase } from '../../workspace/change/take-in.ts'
import { askGit, commitAt, currentBranch, git, isCheckout } from '../../workspace/git/git.ts'
import { snapshot } from '../../workspace/worktree/trees.ts'
import { markAsSetUp } from '../change/passes.ts'
import { follow } from './change.ts'
import { type Context, useOf } from './context.ts'
import type { RunEvent, RunState } from './state.ts'

/** Finds or makes the run's workspace, at its start and when it is revised. Safe to repeat. */
export async function open(context: Context, state: RunState, signal: AbortSignal): Promise<RunEvent> {
  const { id, cwd, checkout } = context
  if (state.settings.isolation === 'worktree') return inWorktree(context, state, useOf(context, state, signal))
  // The person's uncommitted changes can be had back from here, whatever the worker does to them.
  if (!state.startTree) await git(checkout, 'update-ref', `refs/bullpen/runs/${id}`, await snapshot(checkout))
  return { type: 'opened', workspace: { root: checkout, cwd, branch: null }, warnings: [] }
}

async function inWorktree(context: Context, state: RunState, use: Use): Promise<RunEvent> {
  const { workspace: former, stage } = state
  const { id, checkout } = context
  const name = `run-${id}`
  const notes: string[] = []
  const isLeftOver = former && stage.at === 'open' && stage.afresh
  if (isLeftOver && (await commitAt(checkout, `refs/heads/${former.branch}`))) {
    // Only a worktree that is there takes its branch with it.
    if (!isCheckout(former.root)) await openWorktree(use, name)
    const saved = await closeWorktree(use, former.root)
    if (saved) notes.push(`What was left in the last worktree is saved in ${saved}.`)
  }

  const base = context.base && (await commitAt(checkout, `refs/heads/${context.base}`)) ? context.base : undefined
  if (context.base && !base) notes.push(`The branch ${context.base}, which the run began or landed on, is gone.`)
  const { root, cwd, branch, warnings } = await openWorktree(use, name, { base })
  if (base && !former && !warnings.some((one) => one.includes('uncommitted')) && (await hasEdits(checkout, base))) {
    notes.push(`The worktree starts from HEAD, without the uncommitted changes in ${checkout}.`)
  }
  const workspace = { root, cwd, branch }
  await follow(context, state, workspace, 'open')
  const footing = () => footingOf({ root, branch, origin: context.cwd })
  // Work that is sent back has to be put right against the base as it is now.
  const taken = state.reopened === 'revised' ? await takeInBase(await footing(), 'always') : undefined
  if (taken && taken.outcome !== 'current') await ensureSetUp(use, root)
  if (state.turns === 0 || state.reopened === 'landed') markAsSetUp(root)
  const conflicts = taken && 'files' in taken ? taken.files : []
  const baseTree = await treeOf(root, (await footing()).since)
  return { type: 'opened', workspace, warnings: [...warnings, ...notes], baseTree, conflicts }
}

async function hasEdits(checkout: string, branch: string): Promise<boolean> {
  if ((await currentBranch(checkout)) !== branch) return false
  return Boolean(await askGit(checkout, 'status', '--porcelain', '--untracked-files=no'))
}
