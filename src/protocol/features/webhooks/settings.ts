import { amount, seconds } from '../../core/settings/values.ts'

export const hubWide = {
  webhookTimeoutSeconds: seconds.default(10).describe("How long a webhook's receiver has to answer"),
  webhookRetrySeconds: seconds.default(5).describe("The wait after a webhook's first failure; it doubles each time"),
  webhookMaxRetrySeconds: seconds.default(3600).describe('The longest wait between two attempts at a webhook'),
  webhookAttempts: amount.default(30).describe('Attempts before a webhook is given up'),
}
