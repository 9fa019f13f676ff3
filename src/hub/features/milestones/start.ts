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
import { setupOf, unendedMilestones, viewMilestone } from './records.ts'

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
  const rival = (await unendedMilestones(tx)).find((row) => setupOf(row).project === project)
  if (rival) {
    const message = `The milestone "${setupOf(rival).name}" of ${project} is not over, and a project has one lead.`
    const hint = `See \`bullpen milestone status\`, or end it: \`bullpen milestone stop ${rival.id}\`.`
    throw new BullpenError('conflict', message, hint)
  }
  const setup = { ...prepared, project }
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
