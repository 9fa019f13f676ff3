import { Fraction } from '../../core/agent.ts'
import { HarnessName } from '../../core/fields.ts'
import { seconds } from '../../core/settings/values.ts'

export const hubWide = {
  handoffMinutes: seconds.default(10).describe('How long an agent has to write its handoff before one is built for it'),
  handoffHarness: HarnessName.optional().describe(
    'Where an agent goes on after handing off by itself; by default its own',
  ),
}

export const perProject = {
  handoffAt: Fraction.default(0).describe(
    'The fraction of its context window at which an agent hands off; 0 for never',
  ),
}
