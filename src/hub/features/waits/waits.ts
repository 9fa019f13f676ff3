import { oneLine } from '../../../lib/text.ts'
import type { Wait } from '../../../protocol/features/workflows/wait.ts'
import { getMember } from '../../core/members.ts'
import type { Scope } from '../../core/scope.ts'
import { type JoinedApproval, openApprovals } from '../approvals/records.ts'
import { escalationId, type JoinedEscalation, stuckEscalationOf } from '../escalations/records.ts'
import { stopHolding } from '../spend/holds.ts'
import { runnerOf } from '../workflows/records.ts'
import { openSteps, stateOf } from '../workflows/steps.ts'
import type { StepRow, WorkflowRow } from '../workflows/tables.ts'

/** A wait, with the approval that ends it and the channel of the step that it holds up. */
export interface PlacedWait {
  wait: Wait
  approval?: JoinedApproval
  channelId?: string
}

/**
 * All that a workflow waits for, with what stops the most first. Every view of a run or a milestone is made from this.
 * `isOwn` picks the approvals that the workflow waits for besides those of its agents.
 */
export async function waitsOf(
  scope: Scope,
  row: WorkflowRow,
  isOwn: (approval: JoinedApproval) => boolean = () => false,
): Promise<PlacedWait[]> {
  if (row.activity === 'ended') return []
  const open = await openApprovals(scope).execute()
  const own = open.filter((approval) => approval.id === row.awaited_offer || isOwn(approval)).map(forApproval)
  if (row.activity !== 'active') return own
  const steps = await openSteps(scope).where('workflow_id', '=', row.id).execute()
  const ofSteps = await Promise.all(steps.map((step) => ofStep(scope, step, open)))
  return [...(await ofRunner(scope, row)), ...own, ...ofSteps.flat()]
}

async function ofRunner(scope: Scope, row: WorkflowRow): Promise<PlacedWait[]> {
  const { name, live_until } = await runnerOf(scope, row)
  const words = `the runner "${name}", which is not live`
  return live_until > scope.now ? [] : [{ wait: { kind: 'runner', id: null, agent: null, words } }]
}

function forApproval(approval: JoinedApproval): PlacedWait {
  return { wait: { kind: 'approval', id: approval.id, agent: null, words: `approval ${approval.id}` }, approval }
}

function forEscalation({ id, kind, reason }: JoinedEscalation): Omit<Wait, 'agent'> {
  const shown = escalationId.format(id)
  const why = `${kind === 'stuck' ? 'its agent is stuck and paused: ' : ''}${oneLine(reason, 200)}`
  return { kind: 'escalation', id: shown, words: `escalation ${shown}: ${why}` }
}

async function ofStep(scope: Scope, step: StepRow, open: JoinedApproval[]): Promise<PlacedWait[]> {
  const state = await stateOf(scope, step)
  // Every step begins with a moment of waking.
  if (state.state !== 'waiting' || state.reason.startsWith('waking ')) return []
  const { name: agent } = await getMember(scope, step.member_id)
  const placed = (wait: Omit<Wait, 'agent'>) => ({ wait: { ...wait, agent }, channelId: step.channel_id })

  const asked = open.filter(({ member_id }) => member_id === step.member_id)
  if (asked.length > 0) return asked.map((approval) => ({ ...placed(forApproval(approval).wait), approval }))
  const escalation = (await stuckEscalationOf(scope, step.member_id)) ?? (await stopHolding(scope, step.member_id))
  return [placed(escalation ? forEscalation(escalation) : { kind: 'agent', id: null, words: state.reason })]
}
