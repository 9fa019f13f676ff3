import { ISSUES_BYTES, MOST_ISSUES } from '../../../protocol/features/milestones/limits.ts'
import type { MilestoneSetup } from '../../../protocol/features/milestones/milestone.ts'
import { milestoneNames } from '../../../protocol/features/milestones/names.ts'
import type { Parsed } from '../../../protocol/operations.ts'
import type { Caller, Scope, Tx } from '../../core/scope.ts'
import { updateWorkflow } from '../workflows/records.ts'
import type { WorkflowRow } from '../workflows/tables.ts'
import { ownMilestone } from './people.ts'
import { boardOf, setupOf, unendedMilestones } from './records.ts'

// A project may have several milestones at once, each with a lead and issues of its own.

export async function othersOf(scope: Scope, project: string, id?: string): Promise<WorkflowRow[]> {
  return (await unendedMilestones(scope)).filter((row) => row.id !== id && setupOf(row).project === project)
}

/** An issue has one branch, one channel and one worker, so only one milestone can have it at a time. */
export function holderOf(others: WorkflowRow[], { repo }: MilestoneSetup, number: number): WorkflowRow | undefined {
  const has = (row: WorkflowRow) =>
    boardOf(row).issues.some((issue) => issue.number === number && issue.stage !== 'dropped')
  return others.find((row) => setupOf(row).repo?.toLowerCase() === repo?.toLowerCase() && has(row))
}

/** Undefined if the project's own lead is free. */
export function spareLead(others: WorkflowRow[], setup: MilestoneSetup): string | undefined {
  const taken = others.map((row) => milestoneNames(setupOf(row)).lead)
  const { lead } = milestoneNames(setup)
  if (!taken.includes(lead)) return undefined
  return taken.map((_, at) => `${lead}-${at + 2}`).find((name) => !taken.includes(name))
}

export async function amend(tx: Tx, caller: Caller, input: Parsed<'milestones.amend'>) {
  const row = await ownMilestone(tx, caller)
  const setup = setupOf(row)
  const others = await othersOf(tx, setup.project, row.id)
  const refused: { number: number; reason: string }[] = []
  let { issues } = setup
  for (const issue of input.issues) {
    const { number } = issue
    const holder = holderOf(others, setup, number)
    const all = [...issues.filter((one) => one.number !== number), issue]
    const isFull = all.length > MOST_ISSUES || Buffer.byteLength(JSON.stringify(all)) > ISSUES_BYTES
    if (holder) refused.push({ number, reason: `the milestone "${setupOf(holder).name}" has it` })
    else if (isFull) refused.push({ number, reason: 'the milestone is full' })
    else issues = all
  }
  if (issues !== setup.issues) await updateWorkflow(tx, row, { setup: JSON.stringify({ ...setup, issues }) })
  return { refused }
}
