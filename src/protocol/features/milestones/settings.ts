import { z } from 'zod'
import { amount, text } from '../../core/settings/values.ts'

export const hubWide = {
  keepAwake: z.boolean().default(true).describe("Keep the machine from sleeping while a milestone's work is under way"),
}

export const perProject = {
  milestoneParallel: amount.max(20).default(3).describe('Issues that a milestone works on at once'),
  milestoneRounds: amount
    .max(20)
    .default(3)
    .describe('How often work goes back to a worker before the lead is asked, and again before a person is'),
  milestoneBudget: text.optional().describe('What one milestone may spend'),
  milestoneCiMinutes: z
    .number()
    .positive()
    .max(30_000)
    .default(120)
    .describe('How long a milestone waits for CI on one commit before it asks a person'),
  milestoneOutageMinutes: z
    .number()
    .min(0)
    .max(30_000)
    .default(30)
    .describe(
      'How long a milestone waits for a forge that is unreachable, or undecided on a merge, before it asks a person',
    ),
}
