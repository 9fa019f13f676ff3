import { z } from 'zod'
import { Intent, MemberKind, Rights, Role, Time, WakePolicy } from './fields.ts'

export const Member = z.object({
  id: z.string(),
  name: z.string(),
  kind: MemberKind,
  role: Role,
  presence: z.enum(['live', 'dormant', 'archived']).describe('"live" while a host holds the member'),
})

export const Channel = z.object({
  id: z.string(),
  name: z.string(),
  topic: z.string(),
  topicSet: z.object({ by: z.string(), at: Time }).nullable(),
  createdAt: Time,
  size: z.int().describe('How many members it has'),
  joined: z.boolean(),
  wake: WakePolicy.nullable(),
})

export const Project = z.object({
  name: z.string(),
  root: z.string(),
  channel: z.string(),
  first: z.boolean().describe("Whether this is the hub's first project"),
})

/** Where something was said: exactly one of `channel` and `dm` is set. */
const place = {
  channel: z.string().nullable(),
  dm: z.array(z.string()).nullable().describe('The names of the two members of a DM'),
}

export const ThreadState = z.enum(['open', 'closed', 'decided'])

export const Thread = z.object({
  id: z.string(),
  ...place,
  title: z.string(),
  tags: z.array(z.string()),
  author: z.string(),
  state: ThreadState.describe('Only an open thread takes posts'),
  summary: z.string().nullable().describe('What it was closed with'),
  decision: z.string().nullable().describe('The deciding message'),
  replies: z.int().describe('Its messages after the first'),
  splitFrom: z.string().nullable(),
  supersedes: z.string().nullable().describe('The decided thread that it replaces, or will once it is decided'),
  supersededBy: z.string().nullable(),
  underReview: z.boolean().describe('Its decision stands, but an open thread may replace it'),
  createdAt: Time,
})

export const Attachment = z.object({
  id: z.string(),
  name: z.string(),
  bytes: z.int(),
  picture: z
    .object({ type: z.enum(['image/png', 'image/jpeg', 'image/gif', 'image/webp']), width: z.int(), height: z.int() })
    .nullable()
    .describe('By its content, and never by its name'),
})

const CoreMessage = z.object({
  id: z.string(),
  ...place,
  threadId: z.string().nullable(),
  title: z.string().nullable().describe("The thread's title, on the message that opened it"),
  author: z.string().describe("The author's current name"),
  authorId: z.string(),
  authorKind: z.enum([...MemberKind.options, 'guest']),
  kind: z.enum(['message', 'answer', 'notice']),
  intent: Intent,
  text: z.string(),
  details: z.string().nullable(),
  action: z.string().nullable(),
  artifacts: z.array(z.string()),
  attachments: z.array(Attachment),
  replyTo: z.string().nullable(),
  hop: z.int(),
  createdAt: Time,
  editedAt: Time.nullable(),
  deletedAt: Time.nullable().describe('A deleted message keeps its place, and its text is "[deleted]"'),
})

export const DELETED = '[deleted]'

/** A message may also carry fields that only a gateway reads. */
export const Message: typeof CoreMessage = CoreMessage.loose()

export const DeliveryState = z.enum(['pending', 'claimed', 'seen', 'acked', 'held', 'dead'])
export const Cause = z.enum([
  'answer',
  'mention',
  'dm',
  // A person, mentioning nobody, went on from this agent's answer.
  'follow-up',
  // The member's wake policy for the channel is `all`.
  'policy',
  'digest',
  // The hub tells an asker that a turn failed, or that no answer will come.
  'notice',
  'tag',
  'task',
  // Two agents edit one file.
  'overlap',
  'hand-over',
  'take-over',
])

export const Delivery = z.object({
  id: z.string(),
  messageId: z.string(),
  member: z.string(),
  memberId: z.string(),
  cause: Cause.describe('Why this member gets the message'),
  intent: Intent,
  rights: Rights,
  state: DeliveryState,
  reason: z.string().describe('Why it is in this state, and what it waits for'),
  attempts: z.int().describe('Failed attempts so far'),
  owed: z.boolean().describe("Whether the sender still waits for this member's answer"),
  retryable: z.boolean().describe('Whether a retry by a person would move it on'),
})

export const Unread = z.object({
  in: z.string().describe('#channel, @member or a thread id'),
  count: z.int().describe('Counted up to 1,000'),
})

export const ActivityKind = z.enum(['wake', 'text', 'tool', 'result', 'denied', 'status', 'whisper'])
export const Activity = z.object({ id: z.string(), kind: ActivityKind, text: z.string(), at: Time })

export type Member = z.infer<typeof Member>
export type Channel = z.infer<typeof Channel>
export type Project = z.infer<typeof Project>
export type ThreadState = z.infer<typeof ThreadState>
export type Thread = z.infer<typeof Thread>
export type Attachment = z.infer<typeof Attachment>
export type Message = z.infer<typeof Message>
export type DeliveryState = z.infer<typeof DeliveryState>
export type Cause = z.infer<typeof Cause>
export type Delivery = z.infer<typeof Delivery>
export type Unread = z.infer<typeof Unread>
export type ActivityKind = z.infer<typeof ActivityKind>
export type Activity = z.infer<typeof Activity>
