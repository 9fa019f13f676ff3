import { z } from 'zod'
import { internal, TEAM } from '../../core/operation.ts'
import { Decision } from '../decisions/decision.ts'
import { Notes } from '../notes/index.ts'
import { Task } from '../tasks/task.ts'

export const operations = {
  'recall.get': internal.quick(
    "Gather what a fresh context must be told: the caller's tasks, and its channels' decisions and notes",
    TEAM,
    {},
    z.object({
      tasks: z.array(Task),
      decisions: z.array(Decision),
      notes: z.array(Notes),
      characters: z.int().describe('How much room they may take in a briefing'),
    }),
  ),
}
