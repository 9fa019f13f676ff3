import type { SupervisorDecision, WorkerHandoff } from '../../protocol/features/runs/run.ts'
import { cut } from '../engine/briefs.ts'

const LISTED = 30
const STEPS = 60

const list = (items: string[]) =>
  items
    .map((item) => cut(item, 500))
    .filter(Boolean)
    .slice(0, LISTED)

export function boundedHandoff(handoff: WorkerHandoff): WorkerHandoff {
  // Cutting must never hide an open step from the gate.
  const open = handoff.plan.filter(({ status }) => status !== 'completed')
  const plan = handoff.plan.length > STEPS ? [...new Set([...open, ...handoff.plan])].slice(0, STEPS) : handoff.plan
  return {
    summary: cut(handoff.summary, 4000),
    plan: plan.map((step) => ({ ...step, step: cut(step.step, 300) })),
    evidence: list(handoff.evidence),
    unresolved: list(handoff.unresolved),
    completionClaim: handoff.completionClaim,
    ...(handoff.commitMessage?.trim() && { commitMessage: cut(handoff.commitMessage, 8000) }),
  }
}

export function boundedDecision(decision: SupervisorDecision, characters: number): SupervisorDecision {
  const nextInstruction = cut(decision.nextInstruction ?? '', characters) || null
  return { ...decision, rationale: cut(decision.rationale, characters), nextInstruction }
}
