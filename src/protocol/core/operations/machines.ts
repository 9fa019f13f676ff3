import { z } from 'zod'
import { Id, MemberName, MemberRef, Role, Time } from '../fields.ts'
import { ANYONE, Done, OWNERS, operation, quick, TEAM } from '../operation.ts'
import { DeliveryState, Member } from '../records.ts'

export const Redemption = z.strictObject({
  code: Id,
  name: MemberName.optional().describe('Used if the invite names nobody'),
})
export const Redeemed = Member.extend({ token: z.string().describe('Shown this once') })

export type Redemption = z.infer<typeof Redemption>
export type Redeemed = z.infer<typeof Redeemed>

const Runner = z.object({
  name: z.string().describe('What `on` takes in agents.spawn'),
  member: z.string().describe('The member whose credential it uses'),
  live: z.boolean(),
  harnesses: z.array(z.string()).describe('Those that it found when it last started'),
  agents: z.array(z.string()),
})

export const machineOperations = {
  'hub.stats': quick(
    'Counts for monitoring',
    TEAM,
    {},
    z.object({
      seq: z.int(),
      members: z.int(),
      liveRunners: z.int(),
      deliveries: z.record(DeliveryState.exclude(['acked']), z.int()),
    }),
  ),
  'hub.drain': operation(
    'Have this hub start no turn of a spawned agent for a while, so that it can be stopped between turns',
    OWNERS,
    { seconds: z.number().positive().max(3600) },
    z.object({}),
  ),
  'invites.create': operation(
    'Make a single-use code that a person or a runner exchanges for a credential',
    OWNERS,
    {
      name: MemberName.optional(),
      role: Role.exclude(['guest']).default('member'),
      again: z.boolean().default(false).describe('Let an existing person or runner in once more, in their own role'),
      hours: z.number().positive().max(8760).optional(),
    },
    z.object({
      code: z.string().describe('Shown this once'),
      name: z.string().nullable(),
      role: Role,
      expiresAt: Time,
    }),
  ),
  'invites.revoke': operation('Cancel every unused invite', OWNERS, {}, z.object({ revoked: z.int() })),
  'credentials.revoke': operation('Revoke the credential that this call is made with', ANYONE, {}, Done),
  'runners.add': operation(
    'Add a runner, and mint a credential that can host agents and do nothing else',
    OWNERS,
    { name: MemberName },
    Redeemed,
  ),
  'runners.list': quick('List runners', TEAM, {}, z.array(Runner)),
  'runners.remove': operation("Revoke a runner's credentials and stop its agents", OWNERS, { name: MemberRef }, Done),
}
