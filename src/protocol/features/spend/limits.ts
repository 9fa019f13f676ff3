import { z } from 'zod'
import { BullpenError } from '../../core/errors.ts'
import { Budget, BudgetPeriod, parseBudget } from './spend.ts'

const share = z.number().positive().max(100).optional()

/** What a stored budget can limit: what any budget can, and the share of a subscription that agents may use. */
export const Limits = z
  .strictObject({
    ...Budget.shape,
    fiveHourPercent: share.describe("Stop once this much of the plan's five-hour limit is used, by anyone"),
    weeklyPercent: share.describe('The same for its weekly limit'),
  })
  .refine((limits) => Object.values(limits).some(Boolean), 'needs a limit on tokens, cost, turns or a plan')

/** A budget that the hub enforces. With neither an agent nor a project it is the whole team's. */
export const StoredBudget = z.object({
  id: z.string(),
  agent: z.string().nullable(),
  project: z.string().nullable(),
  period: BudgetPeriod.describe('"total" counts from when the budget was first set'),
  limits: Limits,
  spent: z.object({ tokens: z.int(), costUsd: z.number(), turns: z.int() }),
  share: z.number().describe('How much of its tightest limit is used; 1 is all'),
  state: z.enum(['ok', 'warned', 'exhausted']),
})

export type Limits = z.infer<typeof Limits>
export type StoredBudget = z.infer<typeof StoredBudget>

/** By the name of the plan's window. */
export const SHARES: Record<string, 'fiveHourPercent' | 'weeklyPercent'> = {
  'five-hour': 'fiveHourPercent',
  weekly: 'weeklyPercent',
}

const SHARE = /(?:^|[,\s]+)(five[- ]hour|5h|weekly|week) *[=:] *(\d+(?:\.\d+)?) *%?(?=$|[,\s])/gi

/**
 * @example
 * parseLimits('cost=20 five-hour=80%') // { costUsd: 20, fiveHourPercent: 80 }
 */
export function parseLimits(text: string): Limits {
  const shares: Limits = {}
  for (const [, window = '', percent] of text.matchAll(SHARE))
    shares[/^w/i.test(window) ? 'weeklyPercent' : 'fiveHourPercent'] = Number(percent)
  const rest = text.replace(SHARE, '').replace(/^[,\s]+/, '')
  const others = rest || text === '' ? parseBudget(rest.replace(/,? +(?=[a-z]+=|\$|\d)/gi, ',')) : {}
  if (Limits.safeParse({ ...others, ...shares }).success) return { ...others, ...shares }
  throw new BullpenError('invalid_input', `"${text}" is not a budget: a share is above 0% and at most 100%.`)
}
