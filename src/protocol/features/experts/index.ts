import { z } from 'zod'
import { event, who } from '../../core/event.ts'
import { Id, MemberRef, Tag, Time } from '../../core/fields.ts'
import { operation, quick, TEAM } from '../../core/operation.ts'
import { Delivery } from '../../core/records.ts'

export const Expert = z.object({
  name: z.string(),
  standing: z.int().describe('Its deciding messages under the tag that others decided and that still stand'),
  subscribed: z.boolean(),
  availability: z.enum(['idle', 'busy', 'human', 'dormant', 'unavailable']),
  evidence: z.array(
    z.object({
      threadId: z.string(),
      messageId: z.string(),
      title: z.string(),
      decidedBy: z.string(),
      decidedAt: Time,
      status: z.enum(['stands', 'superseded', 'self-decided', 'mutual']),
    }),
  ),
})

export type Expert = z.infer<typeof Expert>

const Subscription = z.object({ tag: z.string(), member: z.string() })
const subscription = { tag: Tag, member: MemberRef.optional().describe('For owners; by default the caller') }

export const operations = {
  'tags.subscribe': operation('Take questions that are asked under a tag', TEAM, subscription, Subscription),
  'tags.unsubscribe': operation('Stop taking them', TEAM, subscription, Subscription),
  'tags.list': quick('List who subscribes to what', TEAM, {}, z.array(Subscription)),
  'tags.pass': operation(
    'Pass a question that came to you under a tag on to the next subscriber',
    TEAM,
    { message: Id },
    z.object({ next: Delivery.nullable() }),
  ),
  'experts.list': quick(
    "List a tag's subscribers in the order in which they would be asked, then others with evidence",
    TEAM,
    { tag: Tag },
    z.array(Expert),
  ),
}

export const events = [event('subscription.changed', { tag: z.string(), ...who, subscribed: z.boolean() })]
