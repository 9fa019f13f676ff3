import { z } from 'zod'
import { GROUPINGS } from '../../core/choices.ts'
import { event } from '../../core/event.ts'
import { Address, Id, MemberRef } from '../../core/fields.ts'
import { Done, internal, OWNERS, operation, quick, TEAM } from '../../core/operation.ts'
import { PlanUse, Usage } from '../../core/usage.ts'
import { Limits, StoredBudget } from './limits.ts'
import { BudgetPeriod, Spend } from './spend.ts'

export const Grouping = z.enum(GROUPINGS)
export type Grouping = z.infer<typeof Grouping>

const Moment = z.union([z.iso.datetime({ offset: true }), z.iso.date()], 'must be a date or a time in ISO 8601')
const label = z.string().nullable().optional()
const supervisor = Spend.describe("The supervising model's part of it")

const AtLimit = z.object({ isAtLimit: z.boolean().describe('Whether its running turn may spend no more') })

export const operations = {
  'usage.record': internal.quick(
    'Record what the calling session has spent. A repeat with the same key changes nothing',
    TEAM,
    {
      key: Id,
      usage: Usage,
      model: Id.nullable(),
      purpose: z.enum(['agent', 'supervisor']).default('agent'),
      turnId: Id.optional().describe('By default its latest turn'),
      estimated: z.boolean().default(false).describe('Whether the cost is from the table of prices'),
      more: z
        .array(z.object({ usage: Usage, model: Id.nullable() }))
        .max(100)
        .default([])
        .describe('Of other models, at the same moment'),
      replaces: z.array(Id).max(20_000).default([]).describe('The keys of earlier reports that this one includes'),
    },
    AtLimit,
  ),
  'usage.plan': internal.quick(
    "Record how much of the calling session's subscription is used",
    TEAM,
    { plan: PlanUse },
    AtLimit,
  ),
  'usage.stop': internal.quick("Stop the calling session's turn, if that has reached a limit", TEAM, {}, Done),
  'usage.query': quick(
    'Add up tokens, cost and turns',
    TEAM,
    {
      agents: z.array(MemberRef).max(1000).optional(),
      in: Address.optional().describe('Turns in a thread or a DM, or in a channel with its threads'),
      project: Id.optional(),
      since: Moment.optional(),
      until: Moment.optional().describe('A date includes that day'),
      by: z.array(Grouping).max(7).default([]).describe('Gives one row for each combination of these'),
    },
    z.object({
      total: Spend,
      supervisor,
      rows: z.array(
        Spend.extend({
          agent: label,
          channel: label,
          project: label,
          day: label,
          run: label,
          hour: label,
          model: label,
          supervisor,
        }),
      ),
    }),
  ),
  'budgets.list': quick('List the budgets, with what each has left', TEAM, {}, z.array(StoredBudget)),
  'budgets.set': operation(
    'Set the budget of an agent, a project or, with neither, the team. What it has counted so far stays counted',
    OWNERS,
    { agent: MemberRef.optional(), project: Id.optional(), period: BudgetPeriod.default('day'), limits: Limits },
    StoredBudget,
  ),
  'budgets.remove': operation('Remove a budget, and release what it held', OWNERS, { id: Id }, StoredBudget),
}

export const events = [
  event('budget.changed', { budgetId: z.string() }),
  event('budget.warned', { budget: StoredBudget, text: z.string() }),
]
