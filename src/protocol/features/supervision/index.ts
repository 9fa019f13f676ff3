import { z } from 'zod'
import { event } from '../../core/event.ts'
import { Id, Limit, MemberRef, Text, Words } from '../../core/fields.ts'
import { Done, internal, OWNERS, operation, quick, TEAM } from '../../core/operation.ts'
import { Escalation, EscalationAction } from '../escalations/index.ts'
import { Finding, SupervisionMode, Vitals, Whisper } from './supervision.ts'

const name = MemberRef
const turnId = Id
const Remark = Words.max(4000)

const forPeople = {
  'agents.vitals': quick(
    "List each agent's supervision, context fill, spend today and current action",
    TEAM,
    {},
    z.array(Vitals),
  ),
  'supervision.set': operation(
    "Say how an agent is supervised, from its next step on. `default` is its project's setting",
    OWNERS,
    { name, mode: z.enum([...SupervisionMode.options, 'default']) },
    Vitals,
  ),
  'supervision.findings': quick(
    'List the latest findings and verdicts, oldest first',
    OWNERS,
    { agent: MemberRef.optional(), limit: Limit.default(20) },
    z.array(Finding),
  ),
  'supervision.whisper': operation(
    "Say something privately into an agent's running turn, or else its next. It wakes nobody",
    OWNERS,
    { name, text: Remark },
    Finding,
  ),
  'escalations.resolve': operation(
    'End an escalation by one of its `actions`. Any person may decide about a stuck agent; the rest is for owners',
    TEAM,
    { id: Id, action: EscalationAction, note: Remark.optional().describe('Whispered to a stuck agent') },
    Escalation,
  ),
}

const forSessions = {
  'supervision.enrol': internal.quick(
    "Record what the calling session's spend counts against, and how its project supervises it",
    TEAM,
    {
      project: z.object({ name: Text.max(4096), root: Text.max(4096) }),
      account: Id.describe('The same for sessions on one machine that share a quota'),
      mode: SupervisionMode,
    },
    Done,
  ),
  'supervision.measured': internal.quick(
    "Record how full the calling session's context is",
    TEAM,
    { context: Vitals.shape.context },
    Done,
  ),
  'supervision.orders': internal.quick(
    "Read what the calling session's host has to do about its running turn",
    TEAM,
    { turnId },
    z.object({
      interrupt: z.boolean(),
      whispers: z.array(Whisper),
      mode: SupervisionMode,
      asking: z.boolean().describe('Whether it waits for an approval'),
    }),
  ),
  'supervision.report': internal.quick(
    'Record a finding or a verdict about the calling session, and climb the ladder. A repeat with the same key changes nothing',
    TEAM,
    {
      key: Id,
      turnId,
      source: Finding.shape.source.exclude(['person', 'failed-turns']),
      verdict: Finding.shape.verdict,
      text: Text.max(4000),
      counts: z.boolean().default(true).describe('False for a second opinion on steps that have had their whisper'),
    },
    Finding,
  ),
  'supervision.heard': internal.quick(
    "Record that these whispers are in the calling session's context",
    TEAM,
    { ids: z.array(Id).min(1).max(100) },
    Done,
  ),
  'supervision.recovered': internal.quick('Record that the calling session is making progress again', TEAM, {}, Done),
}

export const operations = { ...forPeople, ...forSessions }

export const events = [event('supervision.found', { memberId: z.string(), finding: Finding })]
