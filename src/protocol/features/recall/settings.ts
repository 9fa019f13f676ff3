import { amount } from '../../core/settings/values.ts'

export const hubWide = {
  knowledgeCharacters: amount
    .default(6000)
    .describe("The room for tasks, decisions and notes in a fresh context's briefing"),
}
