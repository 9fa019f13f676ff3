import { z } from 'zod'
import { GROUPINGS } from '../../core/choices.ts'
import { event } from '../../core/event.ts'
import { Address, Id, MemberRef } from '../../core/fields.ts'
import { Done, internal, OWNERS, operation, quick, TEAM } from '../../core/operation.ts'
import { Usage } from '../../core/usage.ts'
import { Budget, BudgetPeriod, Spend, StoredBudget } from './spend.ts'

export const Grouping = z.enum(GROUPINGS)
export type Grouping = z.infer<typeof Grouping>

const Moment = z.union([z.iso.datetime({ offset: true }), z.iso.date()], 'must be a date or a time in ISO 8601')
const label = z.string().nullable().optional()
const supervisor = Spend.describe("The supervising model's part of it")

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
    },
    Done,
  ),
  'usage.query': quick(
    'Add up tokens, reported cost and turns',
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
    { agent: MemberRef.optional(), project: Id.optional(), period: BudgetPeriod.default('day'), limits: Budget },
    StoredBudget,
  ),
  'budgets.remove': operation('Remove a budget, and release what it held', OWNERS, { id: Id }, StoredBudget),
}

export const events = [
  event('budget.changed', { budgetId: z.string() }),
  event('budget.warned', { budget: StoredBudget, text: z.string() }),
]
