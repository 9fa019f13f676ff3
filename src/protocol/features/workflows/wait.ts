import { z } from 'zod'

/** One thing that keeps a run or a milestone from going on. */
export const Wait = z.object({
  kind: z.enum(['approval', 'escalation', 'agent', 'runner']).describe('The first two wait for an answer'),
  id: z.string().nullable().describe('Of the approval or the escalation'),
  agent: z.string().nullable().describe('The agent that it holds up'),
  words: z.string().describe('They go after "waiting for"'),
})

export type Wait = z.infer<typeof Wait>
