import { z } from 'zod'
import { MemberName } from '../../core/fields.ts'
import { amount, seconds, text } from '../../core/settings/values.ts'

export const hubWide = {
  watchFailures: amount.default(3).describe('Failed polls in a row before a watch is reported, and polled less often'),
  watchBackoff: amount.default(5).describe('How many times less often that is'),
}

export const perProject = {
  pollSeconds: seconds.default(60).describe('How often the dispatcher looks at GitHub and at other sources'),
  localPollSeconds: seconds.default(5).describe('How often it looks at the local forge'),
  dispatcherSenders: z
    .array(MemberName)
    .max(100)
    .optional()
    .describe("Who besides owners may command the dispatcher; by default the project's lead"),
  watchSources: z
    .record(z.string().regex(/^[a-z][a-z0-9-]*$/), text)
    .default({})
    .describe('Other sources for the dispatcher: the word after `watch`, and the path of its module'),
}
