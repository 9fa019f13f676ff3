import { z } from 'zod'
import { Approval } from './approval.ts'
import { event } from './events/event.ts'
import { knowledgeEvents } from './events/knowledge.ts'
import { learningEvents } from './events/learning.ts'
import { runEvents } from './events/runs.ts'
import { spendEvents } from './events/spend.ts'
import { supervisionEvents } from './events/supervision.ts'
import { watchEvents } from './events/watches.ts'
import { WakePolicy } from './fields.ts'
import { DeliveryState, Message, Project, Thread } from './records.ts'

const who = { memberId: z.string(), member: z.string() }
const channel = z.string()
const by = { by: z.string(), byId: z.string() }

export const HubEvent = z.discriminatedUnion('type', [
  event('member.created', who),
  event('member.renamed', { ...who, formerName: z.string(), channels: z.array(channel) }),
  event('member.archived', who),
  event('member.adopted', who),
  event('member.away', { memberId: z.string() }),
  event('guest.left', { ...who, channels: z.array(channel), reason: z.string() }),
  event('credential.revoked', who),
  event('project.created', { project: Project }),
  event('channel.created', { channel }),
  event('channel.joined', { channel, ...who, wake: WakePolicy }),
  event('channel.policy', { channel, ...who, wake: WakePolicy }),
  event('channel.left', { channel, ...who, reason: z.string().nullable() }),
  event('channel.kicked', { channel, ...who, ...by, reason: z.string().nullable() }),
  event('channel.invited', { channel, ...who, ...by }),
  event('channel.topic', { channel, topic: z.string(), ...by }),
  event('thread.opened', { thread: Thread }),
  event('thread.changed', { thread: Thread }),
  event('message.posted', { message: Message }),
  event('signal.sent', {
    ...who,
    to: z.string(),
    tags: z.record(z.string(), z.string()),
    ctcp: z.string().nullable(),
    reply: z.boolean(),
  }),
  event('cursor.moved', { memberId: z.string(), messageId: z.string() }),
  event('marker.moved', { memberId: z.string(), in: z.string() }),
  event('delivery.changed', {
    deliveryId: z.string(),
    messageId: z.string(),
    memberId: z.string(),
    state: DeliveryState,
  }),
  event('lease.taken', { memberId: z.string() }),
  event('lease.dropped', { memberId: z.string() }),
  event('turn.offered', { memberId: z.string() }),
  event('turn.started', { memberId: z.string(), turnId: z.string() }),
  event('turn.ended', { memberId: z.string(), turnId: z.string() }),
  event('agent.changed', { memberId: z.string() }),
  event('approval.opened', { memberId: z.string(), approval: Approval }),
  event('approval.closed', { memberId: z.string(), approval: Approval }),
  event('rule.changed', { ruleId: z.string() }),
  event('grant.changed', { root: z.string().nullable() }),
  event('host.called', { callId: z.string() }),
  event('host.replied', { callId: z.string() }),
  ...supervisionEvents,
  ...spendEvents,
  ...knowledgeEvents,
  ...runEvents,
  ...watchEvents,
  ...learningEvents,
])

export type HubEvent = z.infer<typeof HubEvent>

type WithoutStamp<E> = E extends unknown ? Omit<E, 'seq' | 'at'> : never

/** An event before the log has given it its place and time. */
export type NewEvent = WithoutStamp<HubEvent>
