import { z } from 'zod'
import { Id, Time } from '../../core/fields.ts'
import { Done, operation, TEAM } from '../../core/operation.ts'

export const SignIn = z.strictObject({ code: Id })

export const operations = {
  'browsers.link': operation(
    'Make a single-use code that signs a browser in as you. For people',
    TEAM,
    {},
    z.object({ code: z.string().describe('Shown this once'), expiresAt: Time }),
  ),
  'browsers.signOut': operation('Sign all of your browsers out, and cancel your unused links', TEAM, {}, Done),
}
