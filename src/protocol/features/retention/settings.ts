import { z } from 'zod'

const days = z.number().positive().max(100_000)

export const hubWide = {
  keepEventDays: days.default(30).describe('How long events are kept, but for those that say who did what'),
  keepLogDays: days.default(30).describe("How long finished workflows' check output and past sessions' files are kept"),
  keepMessageDays: days.optional().describe('After this long a message is erased; by default never'),
  keepDecisionDays: days.optional().describe('The same for the text of a decision'),
}
