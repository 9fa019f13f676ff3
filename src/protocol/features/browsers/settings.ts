import { z } from 'zod'
import { seconds } from '../../core/settings/values.ts'

export const hubWide = {
  webLinkSeconds: seconds.default(300).describe('How long an unused sign-in link of the web UI lasts'),
  webSignInDays: seconds.max(400).default(30).describe('How long a browser stays signed in, at most'),
  pushAfterSeconds: seconds
    .default(60)
    .describe('How long you have not touched a UI before your phone is told what needs you'),
  webKeepSignIn: z
    .boolean()
    .default(false)
    .describe(
      'Keep browsers signed in across restarts even without TLS; whoever takes the port meanwhile can steal that',
    ),
}
