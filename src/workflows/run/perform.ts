import { clip, storable } from '../../lib/text.ts'
import { explain } from '../../protocol/core/errors.ts'
import { ensureSetUp, reviveWorktree } from '../../runner/worktrees/index.ts'
import { placeOf } from '../../workspace/git/private/places.ts'
import { Overspent } from '../engine/step.ts'
import { remember, review, work, workInLane } from './agents.ts'
import { admitWork, failsAlone, follow, handOver } from './change.ts'
import { baseline, changedSinceChecks, check, doubtAbout } from './checks.ts'
import { type Context, useOf } from './context.ts'
import { bring, fork, merge, tidy } from './files.ts'
import { look, offBranch } from './look.ts'
import { open } from './open.ts'
import type { Halt, RunEffect, RunEvent, RunState } from './state.ts'

export async function perform(
  context: Context,
  effect: RunEffect,
  state: RunState,
  signal: AbortSignal,
): Promise<RunEvent> {
  const { stage } = state
  if (stage.at !== 'open' && state.halt?.status !== 'cancelled') await revive(context, state, signal)
  if (effect.do === 'stop') return stop(context, state, effect.halt, signal)
  if (effect.do === 'look') return look(context, state)
  switch (stage.at) {
    case 'open':
      return open(context, state, signal)
    case 'baseline':
      return baseline(context, state, signal)
    case 'fork':
      return fork(context, state, stage.lanes, signal)
    case 'work':
      if (effect.do === 'lane') return workInLane(context, state, stage, effect.lane, effect.key, signal)
      return work(context, state, stage, effect.key, signal)
    case 'merge':
      return merge(state, stage)
    case 'bring':
      return bring(context, state, stage)
    case 'check':
      return check(context, state, signal)
    case 'review':
      return review(context, state, effect.key, signal)
    case 'confirm':
      return confirm(context, state, signal)
    case 'between':
      throw new Error('There is nothing to do between turns.')
  }
}

/** A worktree that was deleted, or whose repository has moved, is made again before anything is done in it. */
async function revive(context: Context, state: RunState, signal: AbortSignal): Promise<void> {
  const { workspace } = state
  if (!workspace?.branch || placeOf(workspace.root)) return
  const use = useOf(context, state, signal)
  await reviveWorktree(use, workspace.root, context.base ?? undefined)
  await ensureSetUp(use, workspace.root)
}

async function confirm(context: Context, state: RunState, signal: AbortSignal): Promise<RunEvent> {
  // A command that the worker left running could otherwise change files after the last look.
  await context.link.hub('workflows.dismiss', {})
  const isChange = Boolean(state.workspace?.branch)
  // An earlier version ran no hooks with its checks.
  const admission = isChange ? (state.admission ?? (await admitWork(context, state, signal))) : null
  if (admission && 'setback' in admission) return { type: 'refused', ...admission }
  const changed = await changedSinceChecks(state)
  const doubt = changed.length === 0 && (await doubtAbout(context, state, signal))
  if (doubt) return { type: 'doubted', detail: doubt }
  const setback = isChange && changed.length === 0 && (await failsAlone(context, state, signal))
  return setback ? { type: 'refused', setback } : { type: 'confirmed', changed }
}

/** An extra lane that fails costs its step, not the run. */
export function failed(effect: RunEffect, cause: unknown): RunEvent {
  if (cause instanceof Overspent) return { type: 'spent', words: cause.message }
  const error = storable(clip(explain(cause), 2000))
  if (effect.do === 'lane') return { type: 'lane-ended', number: effect.lane.number, result: { error }, spent: null }
  return { type: effect.do === 'fork' ? 'fork-failed' : 'failed', error }
}

async function stop(context: Context, state: RunState, { status }: Halt, signal: AbortSignal): Promise<RunEvent> {
  const isFinal = status === 'completed' || status === 'cancelled'
  const switched = status === 'completed' && (await offBranch(context, state))
  if (switched) return switched
  // After a crash, any time may have passed since the tree was confirmed.
  const changed = status === 'completed' ? await changedSinceChecks(state) : []
  if (changed.length > 0) return { type: 'confirmed', changed }
  if (status !== 'interrupted') await remember(context, state, status)
  await context.link.hub('workflows.dismiss', { archive: isFinal })
  if (status === 'completed' && state.workspace?.branch) await handOver(context, state)
  if (status === 'cancelled') await follow(context, state, state.workspace, 'dropped')
  if (!isFinal) {
    // The worker has stopped in mid-turn, so what changes from here on is a person's.
    const found = state.inTurn && state.stage.at === 'work' ? await look(context, state) : undefined
    return { type: 'stopped', note: null, look: found?.type === 'looked' ? found : undefined }
  }
  const note = await tidy(context, state, status === 'cancelled', signal).then(
    (refs) => (refs.length > 0 ? `Unmerged work is saved in ${refs.join(' and ')}.` : null),
    (error: unknown) => `A worktree was not removed. ${explain(error)}`,
  )
  return { type: 'stopped', note }
}
