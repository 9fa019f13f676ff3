import { z } from 'zod'
import { Time, WakePolicy } from './fields.ts'
import { DeliveryState, Message, Project, Thread } from './records.ts'

export function event<T extends string, S extends z.ZodRawShape>(type: T, shape: S) {
  return z.object({ seq: z.int(), at: Time, type: z.literal(type), ...shape })
}

/** Marks an event that only our own runners and drivers follow. It is outside the public contract. */
export const INTERNAL = { internal: true }

export const who = { memberId: z.string(), member: z.string() }
export const by = { by: z.string(), byId: z.string() }
const channel = z.string()

export const coreEvents = [
  event('member.created', who),
  event('member.renamed', { ...who, formerName: z.string(), channels: z.array(channel) }),
  event('member.archived', who),
  event('member.adopted', who),
  event('credential.revoked', who),
  event('act.noted', { by: z.string(), text: z.string().describe('What they did, as the rest of a sentence') }),
  event('project.created', { project: Project }),
  event('channel.created', { channel }),
  event('channel.joined', { channel, ...who, wake: WakePolicy }),
  event('channel.policy', { channel, ...who, wake: WakePolicy }),
  event('channel.left', { channel, ...who, reason: z.string().nullable() }),
  event('channel.kicked', { channel, ...who, ...by, reason: z.string().nullable() }),
  event('channel.topic', { channel, topic: z.string(), ...by }),
  event('thread.opened', { thread: Thread }),
  event('thread.changed', { thread: Thread }),
  event('message.posted', { message: Message }),
  event('message.edited', { message: Message, ...by }),
  event('message.deleted', { message: Message, ...by }),
  event('cursor.moved', { memberId: z.string(), messageId: z.string() }),
  event('delivery.changed', {
    deliveryId: z.string(),
    messageId: z.string(),
    memberId: z.string(),
    state: DeliveryState,
  }),
  event('lease.taken', { memberId: z.string() }),
  event('lease.dropped', { memberId: z.string() }),
  event('turn.offered', { memberId: z.string() }).meta(INTERNAL),
  event('turn.started', { memberId: z.string(), turnId: z.string() }),
  event('turn.ended', { memberId: z.string(), turnId: z.string() }),
  event('turn.halted', { memberId: z.string(), turnId: z.string() }).meta(INTERNAL),
  event('agent.failed', { memberId: z.string(), agent: z.string(), text: z.string() }),
  event('agent.changed', { memberId: z.string() }),
  event('host.called', { callId: z.string() }).meta(INTERNAL),
  event('host.replied', { callId: z.string() }).meta(INTERNAL),
] as const
