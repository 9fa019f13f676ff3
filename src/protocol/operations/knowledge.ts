import { z } from 'zod'
import { Decision } from '../decision.ts'
import { HarnessName, Id, MemberRef } from '../fields.ts'
import { Handoff } from '../handoff.ts'
import { Notes, Task } from '../task.ts'
import { decisionOperations } from './decisions.ts'
import { operation, quick, TEAM } from './operation.ts'
import { taskOperations } from './tasks.ts'

export const knowledgeOperations = {
  ...taskOperations,
  ...decisionOperations,

  'handoffs.request': operation(
    'Have an agent write a handoff, and a fresh session or another agent go on from it. For owners, and the agent itself',
    TEAM,
    {
      name: MemberRef.optional().describe('By default the caller'),
      to: MemberRef.optional().describe('For owners: the agent that takes over its inbox and tasks'),
      harness: HarnessName.optional().describe('For owners: the harness of the fresh session'),
      fullness: z.number().min(0).optional().describe('From a runner: how full the context is, as a fraction'),
    },
    Handoff,
  ),
  'handoffs.get': quick('Say how far a handoff has got', TEAM, { id: Id }, Handoff),
  'knowledge.recall': quick(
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
