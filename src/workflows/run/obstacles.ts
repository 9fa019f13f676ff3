import { count, oneLine } from '../../lib/text.ts'
import { unmetChecks } from '../../workspace/checks/gate.ts'
import type { RunState } from './state.ts'

/** What keeps the gate shut, whatever the supervisor says. */
export function obstaclesTo({ settings, excused, handoff, evidence, hasLostWork, admission }: RunState): string[] {
  const checks = settings.checks.filter((command) => !excused.includes(command))
  if (!handoff || !evidence) return ['there is only a plan so far']
  const open = handoff.plan.filter(({ status }) => status !== 'completed').map(({ step }) => step)
  const { unresolved } = handoff
  return [
    ...unmetChecks(checks, evidence.tree, evidence.checks),
    admission !== null && 'setback' in admission && admission.setback.reason,
    hasLostWork && evidence.changes.total === 0 && 'the work was taken away, and has not been done again',
    !handoff.completionClaim && 'the worker has not claimed that the goal is met',
    open.length > 0 && `${count(open.length, 'plan step is', 'plan steps are')} open: ${oneLine(open.join('; '), 300)}`,
    unresolved.length > 0 &&
      `${count(unresolved.length, 'item is', 'items are')} unresolved: ${oneLine(unresolved.join('; '), 300)}`,
  ].filter((obstacle) => obstacle !== false)
}
