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
  'push.key': operation(
    "Get the hub's public key for Web Push, which it makes at the first call",
    TEAM,
    {},
    z.object({ key: z.string() }),
  ),
  'push.subscribe': operation(
    'Have what needs you pushed to a browser, for as long as the calling sign-in lasts',
    TEAM,
    {
      endpoint: z.url().max(2000),
      keys: z.object({ p256dh: z.base64url().length(87), auth: z.base64url().length(22) }),
    },
    Done,
  ),
  'push.unsubscribe': operation('End that', TEAM, { endpoint: Text.max(2000) }, Done),
  'browsers.signOut': operation('Sign all of your browsers out, and cancel your unused links', TEAM, {}, Done),
}
