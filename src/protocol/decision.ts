import { z } from 'zod'
import { Time } from './fields.ts'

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

export const Expert = z.object({
  name: z.string(),
  standing: z.int().describe('Its deciding messages under the tag that others decided and that still stand'),
  subscribed: z.boolean(),
  availability: z.enum(['idle', 'busy', 'human', 'dormant', 'unavailable']),
  evidence: z.array(
    z.object({
      threadId: z.string(),
      messageId: z.string(),
      title: z.string(),
      decidedBy: z.string(),
      decidedAt: Time,
      status: z.enum(['stands', 'superseded', 'self-decided', 'mutual']),
    }),
  ),
})

export type Decision = z.infer<typeof Decision>
export type Expert = z.infer<typeof Expert>
