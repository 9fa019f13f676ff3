import { z } from 'zod'
import { Id, Text, Time } from '../../core/fields.ts'
import { Done, operation, quick, TEAM, TEAM_AND_GUESTS } from '../../core/operation.ts'

export const SignIn = z.strictObject({ code: Id })

export const operations = {
  'drafts.list': quick(
    'Read what you have typed in the web UI and not sent',
    TEAM_AND_GUESTS,
    {},
    z.record(z.string(), z.string()),
  ),
  'drafts.set': quick(
    'Keep such texts by name. An empty one is removed',
    TEAM_AND_GUESTS,
    { drafts: z.record(Text.max(5000), Text) },
    Done,
  ),
  'browsers.link': operation(
    'Make a single-use code that signs a browser in as you. For people',
    TEAM,
    {},
    z.object({ code: z.string().describe('Shown this once'), expiresAt: Time }),
  ),
  'browsers.signOut': operation('Sign all of your browsers out, and cancel your unused links', TEAM, {}, Done),
}
