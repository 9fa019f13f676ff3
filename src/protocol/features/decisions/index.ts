import { z } from 'zod'
import { event } from '../../core/event.ts'
import { Address, Id, Limit, Tag, Text, Words } from '../../core/fields.ts'
import { operation, quick, TEAM, TEAM_AND_GUESTS } from '../../core/operation.ts'
import { Tags, Title } from '../../core/operations/channels.ts'
import { draft, Sent } from '../../core/operations/messages.ts'
import { Thread } from '../../core/records.ts'
import { Decision } from './decision.ts'

const { text, details, action, artifacts, intent, idempotencyKey } = draft
export const operations = {
  'threads.decide': operation(
    "Make a message its thread's decision, and lock the thread for good. For participants and owners",
    TEAM,
    {
      message: Id.describe('A main-line message is first made a thread of its own'),
      title: Title.optional(),
      tags: Tags.optional().describe("Added to the thread's"),
    },
    Decision,
  ),
  'threads.split': quick(
    'Open a follow-up thread. If it follows a decided one, deciding it supersedes that decision',
    TEAM,
    {
      thread: Id,
      ...{ text, details, action, artifacts, intent, idempotencyKey },
      title: Title.optional(),
      tags: Tags.optional().describe("By default the old thread's"),
    },
    Sent,
  ),
  'threads.close': operation(
    'Close a thread with a summary. It takes no posts until it is reopened. For participants and owners',
    TEAM,
    { id: Id, summary: Words.max(4000) },
    Thread,
  ),
  'threads.reopen': operation('Open a closed thread again. For participants and owners', TEAM, { id: Id }, Thread),
  'decisions.why': operation(
    'Find decisions by words, a tag or a path. Each current decision comes first, then what it replaced',
    TEAM_AND_GUESTS,
    {
      query: Words.max(1000),
      paths: z
        .array(Text.min(1).max(1000))
        .max(100)
        .optional()
        .describe('The names that the file has had. For a spawned agent, its runner finds them'),
      in: Address.optional(),
      limit: z.int().min(1).max(100).default(10).describe('How many lineages'),
    },
    z.array(Decision),
  ),
  'decisions.list': quick(
    'List decisions, newest thread first',
    TEAM_AND_GUESTS,
    {
      in: Address.optional(),
      tag: Tag.optional(),
      current: z.boolean().default(false).describe('Leave out those that are superseded'),
      before: Id.optional().describe('A thread id'),
      limit: Limit.default(50),
    },
    z.array(Decision),
  ),
}

export const events = [event('thread.decided', { decision: Decision })]
