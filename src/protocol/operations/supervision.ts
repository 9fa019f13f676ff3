import { z } from 'zod'
import { Agent } from '../agent.ts'
import { Address, Id, Limit, MemberRef, Tag, Text, Words } from '../fields.ts'
import { Escalation, EscalationAction, Finding, SupervisionMode, Vitals, Whisper } from '../supervision.ts'
import { Webhook, WebhookFormat } from '../webhooks.ts'
import { Done, OWNERS, ofOwnersAndAgents, operation, quick, TEAM } from './operation.ts'

const name = MemberRef
const turnId = Id
const Remark = Words.max(4000)

const forPeople = {
  'agents.interrupt': ofOwnersAndAgents(
    operation(
      "End an agent's running turn, and drop the messages in it. For owners, and the agent that spawned it",
      TEAM,
      { name, in: Address.optional().describe('Only a turn in this conversation, and also drop what waits for one') },
      Agent.extend({ interrupted: z.boolean().describe('False if there was no such turn') }),
    ),
  ),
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
  'escalations.list': quick(
    'List what is holding work up: stuck agents, budgets that are used up, and quotas',
    TEAM,
    {},
    z.array(Escalation),
  ),
  'escalations.resolve': operation(
    'End an escalation by one of its `actions`. Any person may decide about a stuck agent; the rest is for owners',
    TEAM,
    { id: Id, action: EscalationAction, note: Remark.optional().describe('Whispered to a stuck agent') },
    Escalation,
  ),
}

const forSessions = {
  'supervision.enrol': quick(
    "Record what the calling session's spend counts against, and how its project supervises it",
    TEAM,
    {
      project: z.object({ name: Text.max(4096), root: Text.max(4096) }),
      account: Id.describe('The same for sessions on one host that share a quota'),
      mode: SupervisionMode,
    },
    Done,
  ),
  'supervision.measured': quick(
    "Record how full the calling session's context is",
    TEAM,
    { context: Vitals.shape.context },
    Done,
  ),
  'supervision.orders': quick(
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
  'supervision.report': quick(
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
  'supervision.heard': quick(
    "Record that these whispers are in the calling session's context",
    TEAM,
    { ids: z.array(Id).min(1).max(100) },
    Done,
  ),
  'supervision.recovered': quick('Record that the calling session is making progress again', TEAM, {}, Done),
}

const forWebhooks = {
  'webhooks.add': operation(
    'Add a webhook, and give its signing secret this once',
    OWNERS,
    {
      name: Tag,
      url: Text.max(4000),
      format: WebhookFormat.optional().describe("By default Slack's or Discord's for their hosts, and else JSON"),
      events: z.array(Id).min(1).max(200).optional().describe('Alerts, or events of the log. By default every alert'),
    },
    Webhook.extend({ secret: z.string() }),
  ),
  'webhooks.list': quick('List the webhooks, with how each is doing', OWNERS, {}, z.array(Webhook)),
  'webhooks.remove': operation('Remove a webhook and its outbox', OWNERS, { name: Id }, Webhook),
  'webhooks.test': operation(
    'Send a webhook one test, and wait for the outcome',
    OWNERS,
    { name: Id },
    z.object({ name: z.string(), ok: z.boolean(), error: z.string().nullable() }),
  ),
}

export const supervisionOperations = { ...forPeople, ...forSessions, ...forWebhooks }
