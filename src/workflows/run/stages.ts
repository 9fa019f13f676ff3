import { count } from '../../lib/text.ts'
import type { Blocker, RunStatus } from '../../protocol/features/runs/run.ts'
import { lanesFor } from './lanes.ts'
import type { Halt, RunState, Stage } from './state.ts'

// The moves that a run's transitions are made of.

/** Moves to a stage, whose effects are new ones. */
export function enter(state: RunState, stage: Stage): RunState {
  return at({ ...state, serial: state.serial + 1 }, stage)
}

export function at(state: RunState, stage: Stage): RunState {
  const isReview = stage.at === 'check' || stage.at === 'review' || stage.at === 'confirm'
  const status: RunStatus = isReview ? 'supervising' : state.next.kind === 'repair' ? 'repairing' : 'working'
  const mustLook = state.settings.isolation === 'none' && ['work', 'fork', 'check', 'confirm'].includes(stage.at)
  return { ...state, stage, mustLook, status, detail: describe(state, stage), blockedBy: null, halt: null }
}

function describe({ turns, settings }: RunState, stage: Stage): string {
  switch (stage.at) {
    case 'open':
    case 'between':
      return 'Starting'
    case 'baseline':
      return 'Running the checks for a baseline'
    case 'fork':
      return 'Preparing the lanes'
    case 'work':
      return `Turn ${turns + 1} of ${settings.maxTurns}${stage.lanes.length > 0 ? `, in ${stage.lanes.length + 1} lanes` : ''}`
    case 'merge':
    case 'bring':
      return 'Merging the lanes'
    case 'check':
      return `Checking turn ${turns}`
    case 'review':
      return `Reviewing turn ${turns}`
    case 'confirm':
      return 'Confirming the final tree'
  }
}

export function stop(state: RunState, halt: Halt): RunState {
  return { ...state, halt, detail: 'Stopping its agents' }
}

export function block(state: RunState, by: Blocker, detail: string): RunState {
  return stop(state, { status: 'blocked', by, detail })
}

export function settle(state: RunState, note: string | null): RunState {
  const { halt } = state
  if (!halt) return state
  const detail = [halt.detail, note].filter(Boolean).join(' ')
  return { ...state, status: halt.status, detail, blockedBy: halt.status === 'blocked' ? halt.by : null, halt: null }
}

export function beginTurn(given: RunState): RunState {
  const state = enter(given, { at: 'between' })
  const { turns, settings, spent, unheard, next } = state
  if (turns >= settings.maxTurns)
    return block(state, 'turns', `It has reached its cap of ${count(settings.maxTurns, 'turn')}.`)
  if (spent) return block(state, 'budget', `It has reached its budget: ${spent}.`)
  const turn = { planning: next.kind === 'plan', told: unheard, lanes: lanesFor(state) }
  const stage: Stage =
    turn.lanes.length > 0 ? { at: 'fork', ...turn } : { at: 'work', ...turn, base: null, handoff: null }
  return at({ ...state, unheard: [], staleReviews: 0, doubted: undefined }, stage)
}
