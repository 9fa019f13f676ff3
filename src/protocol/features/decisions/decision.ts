import { z } from 'zod'
import { Time } from '../../core/fields.ts'

export const Decision = z.object({
  threadId: z.string(),
  messageId: z.string(),
  channel: z.string().nullable(),
  dm: z.array(z.string()).nullable(),
  title: z.string(),
  tags: z.array(z.string()),
  text: z.string().describe('The deciding message'),
  details: z.string().nullable(),
  artifacts: z.array(z.string()),
  author: z.string().describe('Who wrote the deciding message'),
  decidedBy: z.string(),
  decidedAt: Time,
  superseded: z.boolean(),
  supersededBy: z.string().nullable(),
  supersedes: z.string().nullable().describe('The thread whose decision this one replaced'),
  underReview: z.boolean().describe('It stands, but an open thread may replace it'),
  reviewedIn: z.array(z.string()),
})

export type Decision = z.infer<typeof Decision>
