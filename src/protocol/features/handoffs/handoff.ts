import { z } from 'zod'
import { HarnessName, Time } from '../../core/fields.ts'

export const HandoffState = z.enum(['writing', 'offered', 'claimed', 'abandoned'])

export const Handoff = z.object({
  id: z.string(),
  from: z.string(),
  to: z.string().describe('The same as `from` when a fresh session takes over the name'),
  harness: HarnessName.nullable().describe('Set if the fresh session runs on another one'),
  threadId: z.string(),
  state: HandoffState,
  briefingId: z.string().nullable().describe('The message that the successor is given'),
  source: z.enum(['agent', 'store']).nullable().describe('Who wrote that message'),
  waitingFor: z.string().nullable(),
  stalled: z.boolean().describe('It goes no further until someone acts'),
  createdAt: Time,
})

export type HandoffState = z.infer<typeof HandoffState>
export type Handoff = z.infer<typeof Handoff>
