import { clip, oneLine } from '../../lib/text.ts'
import type { WorkerHandoff } from '../../protocol/features/runs/run.ts'
import type { WorkflowActivity } from '../../protocol/features/workflows/workflow.ts'
import { cannotStart } from '../../workspace/checks/start.ts'
import { excusedIn, whyNoStart } from './baseline.ts'
import { boundedDecision, boundedHandoff } from './bounds.ts'
import { breakerAfter, combine } from './lanes.ts'
import { obstaclesTo } from './obstacles.ts'
import { afterLook, afterOvertaken, withLook } from './others.ts'
import { at, beginTurn, block, enter, settle, stop } from './stages.ts'
import { sampleOf, stallIn, withSample } from './stall.ts'
import type { RunEffect, RunEvent, RunState, Stage } from './state.ts'

type On<T extends RunEvent['type']> = RunEvent & { type: T }

const DECISIONS_KEPT = 30
const REQUESTS_KEPT = 200
const ACCEPTED = ' A person accepted it without a pass on a fresh install.'

export function activityOf({ status, halt }: RunState): WorkflowActivity {
  if (halt) return 'active'
  if (status === 'completed' || status === 'cancelled') return 'ended'
  return status === 'blocked' || status === 'interrupted' ? 'resting' : 'active'
}

export function effectsOf(state: RunState): RunEffect[] {
  const { stage, halt, serial, round } = state
  if (halt) return [{ key: `stop-${halt.status}-${serial}`, do: 'stop', halt }]
  if (activityOf(state) !== 'active' || stage.at === 'between') return []
  if (state.mustLook) return [{ key: `look-${serial}-${round}`, do: 'look' }]
  if (stage.at !== 'work') return [{ key: `${stage.at}-${serial}`, do: stage.at }]
  const lanes = stage.lanes.filter(({ result }) => !result)
  return [
    ...(stage.handoff ? [] : [{ key: `work-${serial}-${round}`, do: 'work' } as const]),
    ...lanes.map((lane) => ({ key: `lane${lane.number}-${serial}`, do: 'lane', lane }) as const),
  ]
}

export function reduce(state: RunState, event: RunEvent): RunState {
  if (activityOf(state) === 'ended') return event.type === 'revise' ? reopen(state, event) : state
  const { stage } = state
  switch (event.type) {
    case 'opened':
      return afterOpening(state, event)
    case 'baselined':
      return afterBaseline(state, event)
    case 'looked':
      return afterLook(state, event)
    case 'disturbed':
      return block({ ...state, taken: event.taken }, 'checkout', event.detail)
    case 'overtaken':
      return afterOvertaken(state, event.tree, event.paths)
    case 'forked':
      return stage.at === 'fork' ? enter(state, { ...stage, at: 'work', base: event.base, handoff: null }) : state
    case 'fork-failed': {
      if (stage.at !== 'fork') return state
      const lanes = stage.lanes.map((lane) => ({ ...lane, result: { error: event.error } }))
      return enter(state, { ...stage, at: 'work', lanes, base: null, handoff: null })
    }
    case 'worked':
      if (stage.at !== 'work') return state
      return afterWork({ ...state, spent: event.spent }, { ...stage, handoff: boundedHandoff(event.handoff) })
    case 'lane-ended': {
      if (stage.at !== 'work') return state
      const result =
        'handoff' in event.result ? { ...event.result, handoff: boundedHandoff(event.result.handoff) } : event.result
      const lanes = stage.lanes.map((lane) => (lane.number === event.number ? { ...lane, result } : lane))
      return afterWork({ ...state, spent: event.spent }, { ...stage, lanes })
    }
    case 'merged': {
      const { from, to, conflicts } = event
      return stage.at === 'merge' ? enter(state, { at: 'bring', from, to, conflicts, lanes: stage.lanes }) : state
    }
    case 'brought':
      return stage.at === 'bring' ? afterMerge(state, stage.conflicts) : state
    case 'checked':
      return afterChecks(state, event)
    case 'reviewed':
      return afterReview({ ...state, spent: event.spent }, event)
    case 'confirmed':
      return afterConfirming(state, event.changed)
    case 'doubted':
      return afterDoubt(state, event.detail)
    case 'refused':
      return afterRefusal(state, event)
    case 'failed':
      return afterFailure(state, event.error)
    case 'spent':
      return state.halt ? state : block(state, 'budget', `It has reached its budget: ${event.words}.`)
    case 'stopped':
      return settle(event.look?.lost.length === 0 ? withLook(state, event.look) : state, event.note)
    case 'message':
      return afterMessage({ ...state, unheard: [...state.unheard, event.id] })
    case 'resume':
      return resume(state, event)
    case 'revise':
      return revise(state, event)
    case 'interrupt':
      return state.halt || activityOf(state) !== 'active'
        ? state
        : stop(state, { status: 'interrupted', detail: `Interrupted by ${event.by}.` })
    case 'cancel':
      return state.halt?.status === 'completed'
        ? state
        : stop(state, { status: 'cancelled', detail: `Cancelled by ${event.by}.` })
  }
}

function afterOpening(given: RunState, { workspace, baseTree, conflicts = [] }: On<'opened'>): RunState {
  const obstacle = `the work conflicts with its base, and these files hold conflict markers: ${oneLine(conflicts.join(', '), 2000)}`
  const next = conflicts.length > 0 ? { ...given.next, obstacles: [obstacle] } : given.next
  const state = { ...given, workspace, next, baseTree: baseTree ?? null }
  if (!state.startTree) return enter(state, { at: 'baseline' })
  // What a worktree has taken in from its base since is not the run's work.
  return beginTurn(baseTree && baseTree !== given.baseTree ? { ...state, startTree: baseTree } : state)
}

function afterBaseline(given: RunState, { tree, checks, seen, unseen }: On<'baselined'>): RunState {
  const state = { ...given, baseline: checks, excused: excusedIn(given.settings, checks) }
  const stuck = checks.filter((check) => cannotStart(check) && !state.excused.includes(check.command))
  const unstartable = stuck.map(({ command }) => command)
  if (unstartable.every((command) => state.unstartable.includes(command))) {
    return beginTurn({ ...state, startTree: tree, seen: seen ?? null, ...(unseen && { unseen }) })
  }
  // From the opening, so that a worktree's set-up gets another chance.
  return block(enter({ ...state, unstartable }, { at: 'open' }), 'baseline', whyNoStart(state.settings, stuck))
}

function afterWork(given: RunState, stage: Stage & { at: 'work' }): RunState {
  const { handoff, lanes, base } = stage
  if (!handoff || lanes.some(({ result }) => !result)) return { ...given, stage }
  const commitMessage = handoff.commitMessage ?? given.handoff?.commitMessage
  const whole = { ...combine(handoff, lanes), ...(commitMessage && { commitMessage }) }
  const counted = { ...given, turns: given.turns + 1, handoff: whole, reopened: null }
  if (stage.planning) return beginReview(counted)
  const delivered = lanes.filter(({ result }) => result && 'tree' in result)
  const state = lanes.length > 0 ? { ...counted, ...breakerAfter(counted, delivered.length < lanes.length) } : counted
  return enter(state, base && delivered.length > 0 ? { at: 'merge', base, lanes: delivered } : { at: 'check' })
}

function afterMerge(state: RunState, conflicts: string[]): RunState {
  if (conflicts.length === 0) return enter(state, { at: 'check' })
  const obstacle = `the lanes' changes conflict, and these files hold conflict markers: ${oneLine(conflicts.join(', '), 2000)}`
  return beginTurn({ ...state, next: { kind: 'repair', instruction: null, obstacles: [obstacle] } })
}

function afterChecks(
  given: RunState,
  { evidence, checksWrite = given.checksWrite, isUnsure, admission = null, unseen }: On<'checked'>,
): RunState {
  const seen = given.seen && { ...given.seen, tree: evidence.tree }
  const state = { ...given, evidence, seen, checksWrite, admission, overtaken: 0, ...(unseen && { unseen }) }
  if (evidence.unstable.length === 0) return beginReview(state)
  const files = oneLine(evidence.unstable.join(', '), 1000)
  const cause = isUnsure
    ? 'Something or someone changes files whenever the checks run'
    : 'The checks change files each time they run'
  const detail = `${cause}, so no result holds for the final tree: ${files}.`
  return block(enter(state, { at: 'check' }), 'checks', detail)
}

function beginReview(given: RunState): RunState {
  const state = enter(given, { at: 'review' })
  return state.spent ? block(state, 'budget', `It has reached its budget: ${state.spent}.`) : state
}

function afterReview(given: RunState, event: On<'reviewed'>): RunState {
  const { settings, evidence, turns, unheard } = given
  const handoff = given.handoff as WorkerHandoff
  const { action, rationale, nextInstruction: instruction } = boundedDecision(event.decision, 8000)
  const obstacles = obstaclesTo(given)
  const overruled = action === 'complete' ? obstacles : []
  const review = {
    ...boundedDecision(event.decision, 1200),
    turn: turns,
    summary: clip(handoff.summary, 400),
    overruled,
  }

  const wasPlan = given.next.kind === 'plan'
  const needsRepair = action === 'repair' || overruled.length > 0
  const kind = wasPlan
    ? action === 'repair' || action === 'blocked'
      ? 'plan'
      : 'work'
    : needsRepair
      ? 'repair'
      : 'work'
  const state: RunState = {
    ...given,
    decisions: [...given.decisions, review].slice(-DECISIONS_KEPT),
    next: { kind, instruction, obstacles: wasPlan ? [] : overruled },
  }
  // What a person has said changes what is wanted, so no verdict that was reached without it stands.
  if (unheard.length > 0) return beginTurn({ ...state, samples: [] })
  if (action === 'complete' && overruled.length === 0) return enter(state, { at: 'confirm' })

  const samples = withSample(state.samples, sampleOf(evidence, handoff), settings.stallRepeats)
  const between = enter({ ...state, samples }, { at: 'between' })
  if (action === 'blocked') return block(between, 'supervisor', `The supervisor cannot go on: ${clip(rationale, 1200)}`)
  const stall = stallIn(samples, settings.stallRepeats)
  return stall ? block(between, 'stall', `It has stalled: ${stall}, with no progress on the plan.`) : beginTurn(between)
}

function afterConfirming(state: RunState, changed: string[]): RunState {
  const { checks, stallRepeats } = state.settings
  if (changed.length === 0) {
    const { excused } = state
    const but =
      excused.length > 0
        ? `, apart from ${excused.map((one) => `\`${one}\``).join(' and ')}, failing before the work began`
        : ''
    const detail =
      checks.length > excused.length
        ? `Every check passed on the final tree${but}, and the supervisor approved.`
        : `The supervisor approved, but there were no checks${but}: the work is unverified.`
    const accepted = state.doubted && state.doubted === state.evidence?.tree ? ACCEPTED : ''
    return stop(state, { status: 'completed', detail: detail + accepted })
  }
  const again = enter({ ...state, staleReviews: state.staleReviews + 1 }, { at: 'check' })
  if (again.staleReviews < stallRepeats) return again
  const detail = `Files keep changing after the checks have run: ${oneLine(changed.join(', '), 1000)}.`
  return state.seen
    ? block(again, 'checkout', `${detail} Leave them alone until the run has ended.`)
    : block(again, 'checks', detail)
}

function afterDoubt(state: RunState, doubt: string): RunState {
  const next: RunState['next'] = { kind: 'repair', instruction: null, obstacles: [doubt] }
  const detail = `${doubt} Resuming the run accepts the work as it is. To have it changed, write in its thread.`
  return block({ ...state, next, doubted: state.evidence?.tree }, 'checkout', detail)
}

/** The supervisor's approval is set aside, and the turn counts towards a stall like any other. */
function afterRefusal(given: RunState, { setback }: On<'refused'>): RunState {
  const { settings, evidence, handoff } = given
  const samples = withSample(given.samples, sampleOf(evidence, handoff), settings.stallRepeats)
  const next: RunState['next'] = { kind: 'repair', instruction: null, obstacles: [setback.reason] }
  const between = enter({ ...given, samples, next, admission: { setback } }, { at: 'between' })
  return stallIn(samples, settings.stallRepeats)
    ? block(between, 'stall', `It has stalled: ${setback.reason}.`)
    : beginTurn(between)
}

/** A step that has failed stays failed, so going on later needs a new one. */
function afterFailure(state: RunState, error: string): RunState {
  const { halt, stage, serial, round } = state
  if (halt && halt.status !== 'completed') return settle(state, error)
  return block({ ...state, ...(stage.at === 'work' ? { round: round + 1 } : { serial: serial + 1 }) }, 'error', error)
}

/** A message overtakes a verdict that it might have changed. Otherwise it waits for the next turn. */
function afterMessage(state: RunState): RunState {
  const { halt, stage } = state
  const wasJudged =
    halt?.status === 'blocked' ? halt.by === 'supervisor' || halt.by === 'stall' : stage.at === 'confirm'
  const isLeaving = halt?.status === 'interrupted' || halt?.status === 'cancelled' || activityOf(state) !== 'active'
  return wasJudged && !isLeaving ? beginTurn({ ...state, samples: [] }) : state
}

function resume(given: RunState, { settings }: On<'resume' | 'revise'>): RunState {
  const { halt, stage, unheard } = given
  const isStopping = halt?.status === 'blocked' || halt?.status === 'interrupted'
  const state = { ...given, settings, spent: null }
  if (activityOf(given) === 'active' && !isStopping) return state

  const afresh = { ...state, samples: [], staleReviews: 0, overtaken: 0 }
  switch (stage.at) {
    case 'between':
      return beginTurn(afresh)
    case 'work':
      if (stage.handoff || unheard.length === 0) return at(afresh, stage)
      return at({ ...afresh, round: state.round + 1, unheard: [] }, { ...stage, told: [...stage.told, ...unheard] })
    // A person may have changed files meanwhile.
    case 'review':
      return enter(afresh, { at: state.next.kind === 'plan' ? 'review' : 'check' })
    case 'confirm':
      return unheard.length > 0 ? beginTurn(afresh) : enter(afresh, stage)
    default:
      return enter(afresh, stage)
  }
}

/** The request itself has come before, as a message. A run that had stopped takes it at once, with no review first. */
function revise(given: RunState, event: On<'revise'>): RunState {
  const state = { ...given, requests: [...given.requests, event.id].slice(-REQUESTS_KEPT) }
  const isJudging = state.stage.at === 'check' || state.stage.at === 'review'
  const hasStopped = activityOf(state) === 'resting'
  return resume(isJudging && hasStopped ? { ...state, stage: { at: 'between' } } : state, event)
}

function reopen(given: RunState, { id, settings, afresh }: On<'revise'>): RunState {
  if (given.status !== 'completed') return given
  const state: RunState = {
    ...{ ...given, settings, spent: null, samples: [], unheard: [id], hasLostWork: false },
    requests: [...given.requests, id].slice(-REQUESTS_KEPT),
    reopened: afresh ? 'landed' : 'revised',
    next: { kind: 'work', instruction: null, obstacles: [] },
  }
  if (!afresh) return enter(state, { at: 'open' })
  const handoff = state.handoff && { ...state.handoff, commitMessage: null }
  return enter({ ...state, handoff, startTree: null, baseline: null, evidence: null }, { at: 'open', afresh })
}
