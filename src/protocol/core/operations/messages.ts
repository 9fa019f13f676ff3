import { z } from 'zod'
import { Address, Id, Intent, Limit, limit, MemberRef, Text, Words } from '../fields.ts'
import { LIMITS, TOO_MANY_ATTACHMENTS } from '../limits.ts'
import { Done, operation, quick, repeatable, TEAM, TEAM_AND_GUESTS } from '../operation.ts'
import { Delivery, Message, Unread } from '../records.ts'
import { Tags, Title } from './channels.ts'

const Artifacts = z
  .array(Words)
  .refine((all) => all.length <= LIMITS.artifacts, limit(`A message is limited to ${LIMITS.artifacts} artifacts.`))

export const draft = {
  to: Address.optional().describe('#channel, @member or a thread id; by default where `replyTo` is'),
  text: Words,
  details: Text.optional(),
  action: Text.optional(),
  artifacts: Artifacts.optional().describe('Paths or URLs'),
  attachments: z
    .array(Id)
    .refine((all) => all.length <= LIMITS.attachments, limit(TOO_MANY_ATTACHMENTS))
    .optional()
    .describe('The ids of files that you have uploaded'),
  intent: Intent.optional(),
  title: Title.optional().describe('Starts a thread'),
  tags: Tags.optional(),
  replyTo: Id.optional(),
  pasted: z.boolean().optional().describe('More lines may follow at once, so wake agents after a short pause'),
  idempotencyKey: Id.optional().describe('A repeat with the same key gives the first result and posts nothing'),
}

export const Sent = z.object({
  id: z.string(),
  threadId: z.string().nullable(),
  deliveries: z.array(Delivery),
  warnings: z.array(z.string()),
})

/** `more` is what gateways may add to a message. */
export function sendOperations<More extends z.ZodRawShape>(more: More) {
  const fields = { ...draft, ...more }
  return {
    'messages.send': quick('Commit a message, and say who it wakes', TEAM_AND_GUESTS, fields, Sent),
    'messages.sendMany': operation(
      'Commit several messages in order: all of them, or none',
      TEAM_AND_GUESTS,
      { messages: z.array(z.strictObject(fields)).min(1).max(LIMITS.listItems) },
      z.array(Sent),
    ),
  }
}

export const messageOperations = {
  'messages.list': quick(
    "Read a conversation, oldest first. This moves the caller's cursor and acks a human's deliveries",
    TEAM_AND_GUESTS,
    {
      in: Address.describe('#channel, @member, a thread id, or for owners "@agent,@agent"'),
      after: Id.optional(),
      before: Id.optional(),
      unread: z.boolean().default(false).describe("Start after the caller's cursor"),
      peek: z.boolean().default(false).describe('Mark nothing as read'),
      limit: Limit.default(50),
    },
    z.array(Message),
  ),
  'messages.get': quick('Fetch one message', TEAM_AND_GUESTS, { id: Id }, Message),
  'messages.ack': operation('Say that you, a human, have read this one message', TEAM_AND_GUESTS, { id: Id }, Done),
  'messages.search': repeatable(
    'Find messages that hold every word of the query, whole or as the start of a word or of a part of one. Newest first',
    TEAM_AND_GUESTS,
    {
      query: Text.max(1000).default('').describe('It may be empty if there is a filter'),
      in: Address.optional(),
      author: MemberRef.optional(),
      before: Id.optional(),
      limit: Limit.default(20),
    },
    z.array(Message),
  ),
  'messages.unread': quick('Count unread messages by conversation', TEAM_AND_GUESTS, {}, z.array(Unread)),
  'messages.wait': repeatable(
    'Wait for the answer to your message. Only for members with no host: the others are woken by it',
    TEAM,
    { id: Id, seconds: z.number().positive().max(600).default(60) },
    z.object({ answer: Message.nullable() }),
  ),
}
