import { BullpenError } from '../../../protocol/core/errors.ts'
import type { operations } from '../../../protocol/features/milestones/index.ts'
import type { Milestone } from '../../../protocol/features/milestones/milestone.ts'
import { parseBudget } from '../../../protocol/features/spend/spend.ts'
import { overBudget } from '../../../protocol/features/spend/wording.ts'
import type { Parsed } from '../../../protocol/operations.ts'
import type { Feature } from '../../core/feature.ts'
import { type Call, reads, writes } from '../../core/scope.ts'
import { command, untilObeyed, updateWorkflow } from '../workflows/records.ts'
import type { WorkflowRow } from '../workflows/tables.ts'
import { consult, convene, withdraw } from './people.ts'
import { boardOf, getMilestone, selectMilestones, setupOf, viewMilestone } from './records.ts'
import { amend } from './rivals.ts'
import { preview, start } from './start.ts'
import { issueHolder, withinSteps, withoutOthersSteps } from './talk.ts'

export const milestones: Feature<typeof operations> = {
  operations: {
    'milestones.start': start,
    'milestones.preview': preview,
    'milestones.get': reads(async (scope, _caller, { id }) => viewMilestone(scope, await getMilestone(scope, id))),
    'milestones.list': reads(async (scope, _caller, { limit }) => {
      const rows = await selectMilestones(scope).limit(limit).execute()
      return Promise.all(rows.map((row) => viewMilestone(scope, row)))
    }),
    'milestones.pause': (call, { id }) => halt(call, id, 'pause'),
    'milestones.stop': (call, { id }) => halt(call, id, 'stop'),
    'milestones.resume': resume,
    'milestones.consult': consult,
    'milestones.amend': writes(amend),
    'milestones.withdraw': writes(withdraw),
    'milestones.convene': writes(convene),
  },
  suggestRecipient: issueHolder,
  adjustWakes: withinSteps,
  brief: withoutOthersSteps,
}

async function halt(call: Call, idOrName: string, name: 'pause' | 'stop'): Promise<Milestone> {
  const row = await call.write(async (tx) => {
    const found = await getMilestone(tx, idOrName)
    if (name === 'stop' && boardOf(found).status === 'stopped') return found
    assertUnended(found)
    return command(tx, found, name, call.caller.name)
  })
  await untilObeyed(call, row, async (scope) => (await getMilestone(scope, row.id)).activity !== 'active')
  return viewMilestone(call.read(), await getMilestone(call.read(), row.id))
}

async function resume(call: Call, { id, ...limits }: Parsed<'milestones.resume'>): Promise<Milestone> {
  const row = await call.write(async (tx) => {
    const found = await getMilestone(tx, id)
    assertUnended(found)
    const setup = setupOf(found)
    const { parallel = setup.settings.parallel, budget = setup.settings.budget } = limits
    const spent = budget && overBudget(parseBudget(budget), (await viewMilestone(tx, found)).usage)
    if (spent) {
      const hint = `Give it more: \`bullpen milestone resume ${found.id} --budget AMOUNT\`.`
      throw new BullpenError('conflict', `The milestone "${setup.name}" is over its budget: ${spent}.`, hint)
    }
    const settings = { ...setup.settings, parallel, budget }
    const changed = await updateWorkflow(tx, found, { setup: JSON.stringify({ ...setup, settings }) })
    return command(tx, changed, 'resume', settings)
  })
  await untilObeyed(call, row, async ({ db }) => {
    const waiting = db.selectFrom('workflow_commands').select('seq').where('workflow_id', '=', row.id)
    return !(await waiting.where('name', '=', 'resume').executeTakeFirst())
  })
  return viewMilestone(call.read(), await getMilestone(call.read(), row.id))
}

function assertUnended(row: WorkflowRow): void {
  if (row.activity !== 'ended') return
  const hint = '`bullpen milestone start` takes up the issues that are still open.'
  throw new BullpenError('conflict', `The milestone "${setupOf(row).name}" is ${boardOf(row).status}.`, hint)
}
