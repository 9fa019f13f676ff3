import { z } from 'zod'
import { amount } from '../../core/settings/values.ts'

const orNone = z.int().min(0)

export const hubWide = {
  memoryFileCharacters: amount.default(4000).describe('The limit of a memory file that does not give its own'),
  memoryBudgetCharacters: amount.default(16_000).describe('The most memory that one briefing holds'),
  memoryRecallFiles: orNone.default(4).describe('The most files that are recalled for one task'),
  memoryReminderTurns: orNone.default(12).describe('Turns between reminders to update memory; 0 for none'),
  capturePreferences: z.boolean().default(true).describe("Keep the lasting preferences in people's messages to agents"),
  preferencesPerMessage: amount.default(4).describe('The most preferences that are taken from one message'),
  skillMatches: orNone.default(3).describe('The most skills that a briefing suggests because they match its task'),
}
