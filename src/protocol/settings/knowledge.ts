import { z } from 'zod'
import { HarnessName } from '../fields.ts'
import { amount, seconds } from './values.ts'

export const knowledgeHubSettings = {
  askAgentSeconds: seconds.default(300).describe('How long an agent has a question to a tag before the next is asked'),
  askHumanSeconds: seconds.default(900).describe('The same for a person'),
  handoffMinutes: seconds.default(10).describe('How long an agent has to write its handoff before one is built for it'),
  handoffHarness: HarnessName.optional().describe(
    'Where an agent goes on after handing off by itself; by default its own',
  ),
  editOverlapMinutes: seconds
    .default(10)
    .describe("How close two agents' edits of one file must be for both to be told"),
  knowledgeCharacters: amount
    .default(6000)
    .describe("The room for tasks, decisions and notes in a fresh context's briefing"),
}

export const knowledgeProjectSettings = {
  handoffAt: z
    .number()
    .min(0)
    .max(1)
    .default(0)
    .describe('The fraction of its context window at which an agent hands off; 0 for never'),
}
