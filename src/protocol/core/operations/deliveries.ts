import { z } from 'zod'
import { Id, Limit, MemberRef, Time } from '../fields.ts'
import { OWNERS, operation, quick, TEAM, TEAM_AND_GUESTS } from '../operation.ts'
import { Delivery, Message } from '../records.ts'

const leased = { id: Id, lease: Id }

export const deliveryOperations = {
  'inbox.list': quick(
    "List your open deliveries, oldest first. Owners can list an agent's",
    TEAM_AND_GUESTS,
    { after: Id.optional(), limit: Limit.default(100), member: MemberRef.optional() },
    z.array(Delivery.extend({ message: Message })),
  ),
  'deliveries.list': quick(
    "Say what state each of a message's deliveries is in, and why",
    TEAM_AND_GUESTS,
    { message: Id },
    z.array(Delivery),
  ),
  'deliveries.dead': quick(
    'List dead deliveries, newest first',
    OWNERS,
    { limit: Limit.default(100) },
    z.array(Delivery),
  ),
  'deliveries.claim': operation(
    'Take one of your deliveries, exclusively, until the lease lapses',
    TEAM,
    { id: Id },
    z.object({ id: z.string(), lease: z.string(), expiresAt: Time }),
  ),
  'deliveries.renew': quick("Extend a claim's lease", TEAM, leased, z.object({ expiresAt: Time })),
  'deliveries.ack': quick('Finish with a claimed delivery', TEAM, leased, Delivery),
  'deliveries.release': operation('Put a claimed delivery back. It costs no attempt', TEAM, leased, Delivery),
  'deliveries.retry': operation('Retry a held or dead delivery, as its sender or an owner', TEAM, { id: Id }, Delivery),
}
