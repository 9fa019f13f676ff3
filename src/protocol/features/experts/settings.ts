import { seconds } from '../../core/settings/values.ts'

export const hubWide = {
  askAgentSeconds: seconds.default(300).describe('How long an agent has a question to a tag before the next is asked'),
  askHumanSeconds: seconds.default(900).describe('The same for a person'),
}
