import { z } from 'zod'
import { MemberKind, MemberName, MemberRef } from '../fields.ts'
import { ANYONE, OWNERS, operation, quick, TEAM, TEAM_AND_GUESTS } from '../operation.ts'
import { Member } from '../records.ts'

const WithToken = Member.extend({ token: z.string().describe('Shown this once') })
const name = MemberRef

export const memberOperations = {
  'hub.info': quick(
    "The hub's version, the newest event and who is calling",
    ANYONE,
    { allowed: z.boolean().optional().describe('Also list the operations that the caller may use') },
    z.object({
      version: z.string(),
      build: z.string().describe('What its runners and terminal sessions have to match'),
      seq: z.int(),
      me: Member,
      allowed: z.array(z.string()).optional().describe('Each may still refuse a particular input'),
    }),
  ),
  'members.create': operation(
    'Add a member and mint its credential',
    OWNERS,
    { name: MemberName, kind: MemberKind.default('agent'), owner: z.boolean().default(false) },
    WithToken,
  ),
  'members.list': quick('List members', TEAM_AND_GUESTS, { archived: z.boolean().default(false) }, z.array(Member)),
  'members.rename': operation(
    'Rename yourself or, as an owner, anyone. The former name keeps working until someone else takes it',
    TEAM_AND_GUESTS,
    { name, to: MemberName },
    Member,
  ),
  'members.rotate': operation('Replace a credential: your own or, as an owner, any', TEAM, { name }, WithToken),
  'members.revoke': operation("Revoke all of a member's credentials", OWNERS, { name }, Member),
  'members.archive': operation('Retire a member. Its name and messages remain', OWNERS, { name }, Member),
  'members.adopt': operation(
    "Take over a dormant member's name and inbox, revoking its credentials",
    OWNERS,
    { name, confirm: z.boolean().default(false) },
    WithToken,
  ),
}
