import { z } from 'zod'
import { AgentSpec } from '../agent.ts'
import { ERROR_STATUS, type ErrorCode } from '../errors.ts'
import { ChannelName, Id, Intent, MemberName, MemberRef, Rights, Text, WakePolicy } from '../fields.ts'
import { Done, HOSTS, internal, quick, TEAM } from '../operation.ts'
import { Cause, Message, Unread } from '../records.ts'

export const ErrorBody = z.object({
  code: z.enum(Object.keys(ERROR_STATUS) as ErrorCode[]),
  message: z.string(),
  hint: z.string().nullable(),
})

const Turn = z.object({
  id: z.string(),
  member: z.string().describe("The agent's current name"),
  conversation: z.string().describe('Where its answer goes'),
  rights: Rights,
  chain: z.string().describe('The same for all turns that follow from one message of a person or a service'),
  askers: z.array(z.object({ name: z.string(), messageId: z.string() })).describe('Who its final text answers'),
})

export const Batch = z.object({
  turn: Turn.nullable(),
  deliveries: z.array(z.object({ id: z.string(), cause: Cause, intent: Intent, attempt: z.int(), message: Message })),
  context: z.array(Message).describe('What was said just before'),
  unread: z.array(Unread),
  dueInMs: z.int().nullable().describe('When a delivery that waits on a timer is next due'),
})

export const Outcome = z.discriminatedUnion('kind', [
  z.object({ kind: z.literal('completed'), text: Text }),
  z.object({
    kind: z.literal('failed'),
    error: Text,
    quota: z
      .object({ resetsAtMs: z.number().nullable(), model: Id.optional() })
      .optional()
      .describe('Set if the provider refused for a rate or usage limit'),
    account: z
      .object({ fault: Text.max(400), cure: Text.max(400) })
      .optional()
      .describe('Set if no turn can work until an owner has seen to the account'),
    isContextFull: z.boolean().optional(),
    isOverloaded: z.boolean().optional(),
  }),
  z.object({ kind: z.literal('interrupted') }),
])

/** A person's `own` session, one `spawned` in tmux, or a headless agent's while a person is `attached` to it. */
export const TerminalKind = z.enum(['own', 'spawned', 'attached'])

export type TerminalKind = z.infer<typeof TerminalKind>
export type Outcome = z.infer<typeof Outcome>

const hostId = Id
const turnId = Id

export const hostOperations = {
  'hosts.register': quick(
    'Announce a place where members can be woken. The same caller and name give the same host',
    HOSTS,
    { name: Id, capabilities: z.array(Id).max(64).default([]) },
    z.object({ id: z.string(), leaseSeconds: z.number(), agentIds: z.array(z.string()).describe('Agents to resume') }),
  ),
  'hosts.heartbeat': internal.quick(
    "Renew the host's leases",
    HOSTS,
    { hostId },
    z.object({ awaited: z.array(z.string()).describe('The members it holds that have open deliveries') }),
  ),
  'hosts.leave': internal.quick('Give up every lease of a host', HOSTS, { hostId }, Done),
  'hosts.take': internal.quick(
    "Take a member's lease. This mints a session credential and revokes the last one",
    HOSTS,
    { hostId, member: MemberRef },
    z.object({ token: z.string(), name: z.string(), spec: AgentSpec.nullable(), sessionId: z.string().nullable() }),
  ),
  'hosts.openTerminal': internal.operation(
    'Make a terminal session the host of a member, creating the member if need be. An agent may open one only for itself',
    TEAM,
    {
      name: MemberName,
      kind: TerminalKind,
      spec: AgentSpec.partial().describe("Laid over what the agent had, unless the session is a person's own"),
      project: z
        .object({ name: Id, root: Text.max(4096) })
        .optional()
        .describe('Its channel is joined by default'),
      channels: z.array(ChannelName).max(64).optional(),
      wake: WakePolicy.optional(),
      acceptTasks: z.boolean().default(false).describe("In a person's own session, agents' tasks stay tasks"),
      reuse: z
        .boolean()
        .default(false)
        .describe('A dormant member that last had this kind of session needs no `adopt`'),
      adopt: z.boolean().default(false).describe('Confirms taking over a dormant member of that name'),
    },
    z.object({
      hostId: z.string(),
      leaseSeconds: z.number(),
      token: z.string(),
      memberId: z.string(),
      name: z.string(),
      channels: z.array(z.string()),
      spec: AgentSpec,
      sessionId: z.string().nullable().describe('The session to continue'),
      formerHost: z.string().nullable().describe('The name of the host that the agent was on'),
    }),
  ),
  'hosts.terminals': quick(
    'List the members that a live terminal session holds',
    TEAM,
    {},
    z.array(z.object({ memberId: z.string(), kind: TerminalKind })),
  ),
  'hosts.reply': internal.quick(
    'Answer a host call',
    HOSTS,
    { hostId, callId: Id, result: z.unknown().optional(), error: ErrorBody.optional() },
    Done,
  ),
  'turns.continue': internal.quick(
    'Record a turn that the harness started by itself. It inherits from the turn before',
    TEAM,
    {},
    z.object({ turnId: z.string().nullable() }),
  ),
  'turns.seen': internal.quick(
    "Record the harness's receipt: these deliveries are in the model's context",
    TEAM,
    { turnId, deliveryIds: z.array(Id) },
    Done,
  ),
  'turns.notice': internal.quick(
    "Post a notice in the turn's conversation",
    TEAM,
    { turnId, text: Text.max(4000) },
    Done,
  ),
  'turns.unwoken': internal.quick(
    'Record that the session gave no receipt. Its deliveries are pending again, and those who asked are told once',
    TEAM,
    { turnId, reason: Text.max(1000) },
    Done,
  ),
  'turns.finish': internal.quick(
    'Post the answer and ack what was seen, in one transaction; or record that the turn failed',
    TEAM,
    {
      turnId,
      outcome: Outcome,
      seen: z.array(Id).default([]).describe('Receipts, repeated in case a lapse of the lease undid them'),
      more: z.boolean().default(false).describe('The turn goes on with the deliveries not yet seen'),
    },
    Done,
  ),
}
