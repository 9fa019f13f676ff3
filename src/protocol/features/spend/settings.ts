import { z } from 'zod'
import { orUndefined } from '../../../lib/or-undefined.ts'
import { seconds, text } from '../../core/settings/values.ts'

function isTimeZone(timeZone: string): boolean {
  return orUndefined(() => new Intl.DateTimeFormat('en', { timeZone })) !== undefined
}

export const hubWide = {
  budgetWarnPercent: z
    .number()
    .positive()
    .max(100)
    .default(80)
    .describe('How much of a budget is used before a warning'),
  budgetRaisePercent: z.number().positive().default(50).describe('How much `raise` adds to a budget that is used up'),
  dayZone: text
    .refine(isTimeZone, 'Give a time zone such as Europe/Berlin')
    .optional()
    .describe("The time zone in which usage and budgets count days; by default the hub's"),
  quotaRetrySeconds: seconds
    .default(60)
    .describe('The wait after a quota error that gives no reset time; it doubles each time, up to 32 times this'),
}
