import { count, oneLine } from '../../lib/text.ts'
import type { Evidence } from '../../protocol/features/runs/evidence.ts'
import type { WorkerHandoff } from '../../protocol/features/runs/run.ts'
import { unmetChecks } from '../../workspace/checks/gate.ts'

/** What keeps the gate shut, whatever the supervisor says. */
export function obstaclesTo(checks: string[], handoff: WorkerHandoff | null, evidence: Evidence | null): string[] {
  if (!handoff || !evidence) return ['there is only a plan so far']
  const open = handoff.plan.filter(({ status }) => status !== 'completed').map(({ step }) => step)
  const { unresolved } = handoff
  return [
    ...unmetChecks(checks, evidence.tree, evidence.checks),
    !handoff.completionClaim && 'the worker has not claimed that the goal is met',
    open.length > 0 && `${count(open.length, 'plan step is', 'plan steps are')} open: ${oneLine(open.join('; '), 300)}`,
    unresolved.length > 0 &&
      `${count(unresolved.length, 'item is', 'items are')} unresolved: ${oneLine(unresolved.join('; '), 300)}`,
  ].filter((obstacle) => obstacle !== false)
}
