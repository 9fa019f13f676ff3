import { closeWorktree, openWorktree } from '../../runner/worktrees/index.ts'
import { git, isCheckout } from '../../workspace/git/git.ts'
import { applyChange, mergeTrees } from '../../workspace/worktree/merges.ts'
import { saveWork } from '../../workspace/worktree/removal.ts'
import { snapshot } from '../../workspace/worktree/trees.ts'
import { worktreePath } from '../../workspace/worktree/worktrees.ts'
import { type Context, useOf, workspaceOf } from './context.ts'
import type { Lane, RunEvent, RunState, Stage } from './state.ts'

// A run's effects on disk. Each is safe to repeat from any point.

const CHANGED_LISTED = 50

const laneName = ({ id }: Context, number: number) => `run-${id}-lane${number}`

export function laneWorktree(context: Context, number: number) {
  return worktreePath(context.cwd, context.machine.project(context.cwd).worktrees, laneName(context, number))
}

/** Makes each lane's files those of the workspace. What a failed lane left behind is saved first. */
export async function fork(context: Context, state: RunState, lanes: Lane[], signal: AbortSignal): Promise<RunEvent> {
  const base = await snapshot(workspaceOf(state).root)
  for (const { number } of lanes) {
    const { root } = await openWorktree(useOf(context, state, signal), laneName(context, number))
    await saveWork(root)
    await empty(root, state)
    await applyChange(root, await git(root, 'rev-parse', 'HEAD^{tree}'), base)
  }
  return { type: 'forked', base }
}

async function empty(lane: string, state: RunState): Promise<void> {
  if (!isCheckout(lane)) return
  await git(lane, 'reset', '--quiet', '--hard', await git(workspaceOf(state).root, 'rev-parse', 'HEAD'))
  await git(lane, 'clean', '--quiet', '--force', '-d')
}

export async function merge(state: RunState, { base, lanes }: Stage & { at: 'merge' }): Promise<RunEvent> {
  const { root } = workspaceOf(state)
  const from = await snapshot(root)
  let to = from
  const conflicts = new Set<string>()
  for (const { result } of lanes) {
    const merged = await mergeTrees(root, base, to, result && 'tree' in result ? result.tree : base)
    to = merged.tree
    for (const path of merged.conflicts) conflicts.add(path)
  }
  return { type: 'merged', from, to, conflicts: [...conflicts].slice(0, CHANGED_LISTED) }
}

export async function bring(context: Context, state: RunState, stage: Stage & { at: 'bring' }): Promise<RunEvent> {
  await applyChange(workspaceOf(state).root, stage.from, stage.to)
  // Their work is in the workspace now.
  for (const { number } of stage.lanes) await empty((await laneWorktree(context, number)).root, state)
  return { type: 'brought' }
}

/** Removes the lanes' worktrees, and with `all` the run's own. Gives the refs that hold work from them. */
export async function tidy(context: Context, state: RunState, all: boolean, signal: AbortSignal): Promise<string[]> {
  const { id, cwd, machine } = context
  const { settings } = state
  const lanes =
    settings.lanes === 'off'
      ? []
      : Array.from({ length: settings.laneCount - 1 }, (_, index) => laneName(context, index + 2))
  const saved: string[] = []
  for (const name of [...lanes, ...(all && settings.isolation === 'worktree' ? [`run-${id}`] : [])]) {
    const { root } = await worktreePath(cwd, machine.project(cwd).worktrees, name)
    const ref = await closeWorktree(useOf(context, state, signal), root)
    if (ref) saved.push(ref)
  }
  return saved
}
