import { z } from 'zod'
import { Id, Limit, MemberRef, Rights, Text, Time } from '../../core/fields.ts'
import { Done, internal, OWNERS, quick, TEAM } from '../../core/operation.ts'
import { Usage } from '../../core/usage.ts'

/** Past these, the middle of an entry and the rest of a turn are left out, and the record says so. */
export const RECORD_LIMITS = { entryCharacters: 100_000, turnCharacters: 2_000_000, turnsOfAnAgent: 200 }

export const TurnEntry = z.object({
  kind: z.enum(['told', 'text', 'tool', 'edit', 'result', 'status']),
  title: Text.max(1000).describe("A tool's name, or what happened"),
  text: Text.describe("A prompt, the agent's words, a command, a diff or an output"),
  callId: Id.optional().describe('Pairs a result with its tool'),
  failed: z.boolean().optional(),
})

export const TurnSummary = z.object({
  id: z.string(),
  agent: z.string(),
  rights: Rights,
  startedAt: Time,
  endedAt: Time.nullable(),
  usage: Usage.nullable().describe('Null if the harness reported none'),
  entries: z.int(),
  leftOut: z.int().describe('Entries past the limit of a turn'),
})

export type TurnEntry = z.infer<typeof TurnEntry>
export type TurnSummary = z.infer<typeof TurnSummary>

export const operations = {
  'turns.list': quick(
    'List the recorded turns of an agent, or those that were taken in the worktree of a change, newest first',
    OWNERS,
    { agent: MemberRef.optional(), change: Id.optional(), limit: Limit.default(50) },
    z.array(TurnSummary),
  ),
  'turns.get': quick(
    'Read one page of what an agent was told, said and did in a turn',
    OWNERS,
    { id: Id.describe("The turn's id, or that of a message that was sent in it"), skip: z.int().min(0).default(0) },
    TurnSummary.extend({ page: z.array(TurnEntry), next: z.int().nullable().describe('The `skip` of the next page') }),
  ),
  'turns.record': internal.quick(
    "Add to the record of one of the calling session's turns",
    TEAM,
    {
      turnId: Id,
      key: Id.describe('A repeat of the last key adds nothing'),
      entries: z.array(TurnEntry).max(1000),
      usages: z.array(Usage).max(1000),
    },
    Done,
  ),
}
