import { oneLine } from '../../lib/text.ts'
import type { PlanStep, WorkerHandoff } from '../../protocol/features/runs/run.ts'
import type { Lane, RunState } from './state.ts'

/** The steps to give to extra workers in the next turn. The first open step always stays with the worker. */
export function lanesFor({ settings, handoff, next, turns, lanesOffUntil }: RunState): Lane[] {
  if (settings.lanes === 'off' || next.kind === 'plan' || turns < lanesOffUntil) return []
  if (settings.lanes === 'adaptive' && next.kind === 'repair') return []
  const open = handoff?.plan.filter(({ status }) => status !== 'completed') ?? []
  const free = open.filter(({ status }) => status === 'pending')
  const marked = free.filter(({ independent }) => independent)
  const fit = settings.lanes === 'always' && marked.length === 0 ? free : marked
  const spare = fit.length === open.length ? fit.slice(1) : fit
  return spare.slice(0, settings.laneCount - 1).map(({ step }, index) => ({ number: index + 2, step }))
}

/** One account of a turn. The worker could not see the lanes' work, so their word on their own steps stands. */
export function combine(handoff: WorkerHandoff, lanes: Lane[]): WorkerHandoff {
  return lanes.reduce((all, { number, step, result }): WorkerHandoff => {
    const theirs = result && 'handoff' in result ? result.handoff : undefined
    const isDone = theirs?.completionClaim ?? false
    const status: PlanStep['status'] = isDone ? 'completed' : 'pending'
    const plan = all.plan.some((one) => one.step === step)
      ? all.plan
      : [...all.plan, { step, status, independent: true }]
    const labelled = (text: string) => `Lane ${number}: ${text}`
    const errors = result && 'error' in result ? [`failed: ${oneLine(result.error, 300)}`] : []
    return {
      summary: [all.summary, ...(theirs ? [labelled(theirs.summary)] : [])].join('\n'),
      plan: plan.map((one) => (one.step === step ? { ...one, status } : one)),
      evidence: [...all.evidence, ...(theirs?.evidence ?? []).map(labelled)],
      unresolved: [...all.unresolved, ...(theirs?.unresolved ?? errors).map(labelled)],
      completionClaim: all.completionClaim && isDone,
    }
  }, handoff)
}

/** The count of failing turns after one that used lanes, and the pause that it may lead to. */
export function breakerAfter(state: RunState, failed: boolean): Pick<RunState, 'laneErrors' | 'lanesOffUntil'> {
  const { settings, turns, lanesOffUntil } = state
  const laneErrors = failed ? state.laneErrors + 1 : 0
  if (laneErrors < settings.laneErrorTurns) return { laneErrors, lanesOffUntil }
  return { laneErrors: 0, lanesOffUntil: turns + settings.lanePauseTurns }
}
