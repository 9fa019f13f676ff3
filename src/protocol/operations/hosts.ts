import { z } from 'zod'
import { AgentSpec, HostCall } from '../agent.ts'
import { ERROR_STATUS, type ErrorCode } from '../errors.ts'
import { Id, Intent, MemberRef, Rights, Text } from '../fields.ts'
import { Cause, Message, Unread } from '../records.ts'
import { Done, HOSTS, operation, TEAM } from './operation.ts'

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
  askers: z.array(z.object({ name: z.string(), messageId: z.string() })).describe('Who its final text answers'),
})

export const Claimed = z.object({
  turn: Turn.nullable(),
  deliveries: z.array(z.object({ id: z.string(), cause: Cause, intent: Intent, attempt: z.int(), message: Message })),
  context: z.array(Message).describe('What was said just before'),
  unread: z.array(Unread),
  dueInMs: z.int().nullable().describe('When a delivery that waits on a timer is next due'),
})

export const Outcome = z.discriminatedUnion('kind', [
  z.object({ kind: z.literal('completed'), text: Text }),
  z.object({ kind: z.literal('failed'), error: Text }),
  z.object({ kind: z.literal('interrupted') }),
])

export type Claimed = z.infer<typeof Claimed>
export type Outcome = z.infer<typeof Outcome>

const hostId = Id
const turnId = Id

export const hostOperations = {
  'hosts.register': operation(
    'Announce a place where members can be woken. The same caller and name give the same host',
    HOSTS,
    { name: Id, capabilities: z.array(Id).max(64).default([]) },
    z.object({ id: z.string(), leaseSeconds: z.number(), agentIds: z.array(z.string()).describe('Agents to resume') }),
  ),
  'hosts.heartbeat': operation("Renew the host's leases", HOSTS, { hostId }, Done),
  'hosts.leave': operation('Give up every lease of a host', HOSTS, { hostId }, Done),
  'hosts.take': operation(
    "Take a member's lease. This mints a session credential and revokes the last one",
    HOSTS,
    { hostId, member: MemberRef },
    z.object({ token: z.string(), name: z.string(), spec: AgentSpec.nullable(), sessionId: z.string().nullable() }),
  ),
  'hosts.calls': operation(
    'List the calls that the hub is waiting for this host to answer',
    HOSTS,
    { hostId },
    z.array(z.object({ id: z.string(), call: HostCall })),
  ),
  'hosts.reply': operation(
    'Answer a host call',
    HOSTS,
    { hostId, callId: Id, result: z.unknown().optional(), error: ErrorBody.optional() },
    Done,
  ),
  'turns.claim': operation(
    "Claim the session's next batch of deliveries into a new turn, or what may join its running turn",
    TEAM,
    {},
    Claimed,
  ),
  'turns.continue': operation(
    'Record a turn that the harness started by itself. It inherits from the turn before',
    TEAM,
    {},
    z.object({ turnId: z.string().nullable() }),
  ),
  'turns.seen': operation(
    "Record the harness's receipt: these deliveries are in the model's context",
    TEAM,
    { turnId, deliveryIds: z.array(Id) },
    Done,
  ),
  'turns.notice': operation("Post a notice in the turn's conversation", TEAM, { turnId, text: Text.max(4000) }, Done),
  'turns.finish': operation(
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
