import { count, oneLine } from '../../../lib/text.ts'
import { BullpenError } from '../../../protocol/core/errors.ts'
import { type Milestone, MilestonePreview, MilestoneSetup } from '../../../protocol/features/milestones/milestone.ts'
import { milestoneNames } from '../../../protocol/features/milestones/names.ts'
import type { Parsed } from '../../../protocol/operations.ts'
import type { HostRow } from '../../../store/schema.ts'
import { getChannel, join } from '../../core/channels/channels.ts'
import { ensureProject } from '../../core/channels/projects.ts'
import { chooseRunner } from '../../core/hosts/placement.ts'
import type { Call, Caller, Tx } from '../../core/scope.ts'
import { ensureDispatcher } from '../watches/dispatchers.ts'
import { callWorkflow, createWorkflow } from '../workflows/records.ts'
import type { WorkflowRow } from '../workflows/tables.ts'
import { setupOf, viewMilestone } from './records.ts'
import { holderOf, othersOf, spareLead } from './rivals.ts'

/** The runner reads the issues and checks the harnesses first, so that one which cannot work leaves nothing behind. */
export async function start(call: Call, { on, ...request }: Parsed<'milestones.start'>): Promise<Milestone> {
  const runner = await chooseRunner(call.read(), on, undefined, request.harness)
  const prepared = MilestoneSetup.parse(await callWorkflow(call, runner, 'milestone', 'prepare', request))
  return call.write((tx) => record(tx, call.caller, runner, prepared))
}

export async function preview(call: Call, { on, ...request }: Parsed<'milestones.preview'>): Promise<MilestonePreview> {
  const runner = await chooseRunner(call.read(), on, undefined, undefined)
  return MilestonePreview.parse(await callWorkflow(call, runner, 'milestone', 'preview', request))
}

async function record(tx: Tx, owner: Caller, runner: HostRow, prepared: MilestoneSetup): Promise<Milestone> {
  const { name: project } = await ensureProject(tx, owner, prepared.root, prepared.project)
  const others = await othersOf(tx, project)
  assertNotUnderWay(others, prepared)
  const setup = { ...prepared, project, lead: spareLead(others, { ...prepared, project }) }
  const names = milestoneNames(setup)
  await ensureDispatcher(tx, { project, root: setup.root, runnerId: runner.member_id, setup: setup.dispatcher })
  const channel = await getChannel(tx, names.leads)
  await join(tx, channel, owner)
  const row = await createWorkflow(tx, owner, {
    ...{ id: `ms${tx.nextSeq()}`, kind: 'milestone', service: names.service, runner, channel, setup },
    title: `Milestone ${oneLine(setup.name, 80)}`,
    opening: `${owner.name} started the milestone "${setup.name}", with ${count(setup.issues.length, 'issue')}. What people say in this thread is given to its agents.`,
    permissions: setup.settings.permissions,
    borrows: [names.lead],
  })
  return viewMilestone(tx, row)
}

function assertNotUnderWay(others: WorkflowRow[], setup: MilestoneSetup): void {
  for (const { number } of setup.issues) {
    const holder = holderOf(others, setup, number)
    if (!holder) continue
    const message = `#${number} belongs to the milestone "${setupOf(holder).name}", which is not over.`
    const hint = `See \`bullpen milestone status ${holder.id}\`, or end it: \`bullpen milestone stop ${holder.id}\`.`
    throw new BullpenError('conflict', message, hint)
  }
}
