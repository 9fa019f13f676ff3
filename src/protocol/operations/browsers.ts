import { z } from 'zod'
import { Id, Time } from '../fields.ts'
import { Done, operation, TEAM } from './operation.ts'

export const SignIn = z.strictObject({ code: Id })

export const browserOperations = {
  'browsers.link': operation(
    'Make a single-use code that signs a browser in as you. For people',
    TEAM,
    {},
    z.object({ code: z.string().describe('Shown this once'), expiresAt: Time }),
  ),
  'browsers.signOut': operation('Sign all of your browsers out, and cancel your unused links', TEAM, {}, Done),
}
