import { BullpenError } from '../../protocol/core/errors.ts'
import { CHOOSE_WHO_PAYS } from '../../protocol/core/harness-hints.ts'
import type { PlanUse } from '../../protocol/core/usage.ts'
import type { Failure, FailureTable } from '../failures.ts'
import type { Launch } from '../harness.ts'
import type { Account, RateLimit } from './wire.ts'

export const SIGN_IN = 'Run `claude auth login`, or set ANTHROPIC_API_KEY where the hub starts.'

/** The codes are the `error` of the message that Claude Code puts in the model's place, and the HTTP status. */
export const FAILURES: FailureTable = {
  signIn: 'Run `claude auth login`. If ANTHROPIC_API_KEY pays, renew that instead and run `bullpen restart`.',
  rows: [
    ['no-credit', /"billing_error"|credit balance is too low|not available with the Claude \w+ plan/i],
    ['limit', /"rate_limit"|,429\]>/],
    [
      'signed-out',
      /"authentication_failed"|,401\]>|\/login|not logged in|OAuth (session|token) (has )?(expired|revoked)/i,
    ],
    ['context-full', /prompt is too long/i],
    ['overloaded', /,529\]>|overloaded|experiencing high load/i],
  ],
}

const SUBSCRIPTION = /^(claude\.ai|oauth_token|CLAUDE_CODE_OAUTH_TOKEN\w*)$/

/** Without its terminal, Claude Code takes an API key over a subscription and tells nobody. So that needs an owner's word. */
export function signInOf(account: Account, { keyMayPay }: Pick<Launch, 'keyMayPay'>): string | undefined {
  const { apiProvider, apiKeySource, subscriptionType, authMethod, tokenSource } = account
  if (apiProvider && apiProvider !== 'firstParty') return `the provider ${apiProvider}`
  const isSubscriber = Boolean(subscriptionType) || SUBSCRIPTION.test(authMethod ?? tokenSource ?? '')
  if (apiKeySource === 'ANTHROPIC_API_KEY' && isSubscriber && !keyMayPay) {
    const message =
      'Claude Code is signed in to a subscription, but ANTHROPIC_API_KEY is set and would be billed instead.'
    throw new BullpenError('harness_unavailable', message, CHOOSE_WHO_PAYS)
  }
  if (apiKeySource && apiKeySource !== 'none') return `an API key from ${apiKeySource}`
  if (isSubscriber) return subscriptionType ? `a subscription (${subscriptionType})` : 'a subscription'
  return tokenSource && tokenSource !== 'none' ? `a token from ${tokenSource}` : undefined
}

const inMs = (seconds: number | null | undefined) => (seconds ? seconds * 1000 : null)

export function planOf({
  unifiedWindows,
  rateLimitType,
  utilization,
  status,
  resetsAt,
  isUsingOverage,
}: RateLimit): PlanUse {
  const used = utilization ?? (status === 'rejected' ? 1 : undefined)
  const claimed = rateLimitType && used !== undefined ? { [rateLimitType]: { utilization: used, resetsAt } } : {}
  const windows = Object.entries({ ...claimed, ...unifiedWindows }).flatMap(([type, window]) => {
    const name = type.replace('five_hour', 'five-hour').replace('seven_day', 'weekly').replaceAll('_', ' ')
    return window ? { name, usedPercent: Math.round(window.utilization * 100), resetsAtMs: inMs(window.resetsAt) } : []
  })
  return { windows, onCredits: isUsingOverage === true }
}

/** The limit that a refusal is about. While credits pay, the plan's limit refuses nothing, and a 429 is a brief one. */
export function limitIn({ status, resetsAt, rateLimitType, isUsingOverage }: RateLimit): Failure['quota'] {
  if (status !== 'rejected' || isUsingOverage) return undefined
  const model = /^seven_day_(?!oauth|overage)([a-z]+)$/.exec(rateLimitType ?? '')?.[1]
  return { resetsAtMs: inMs(resetsAt), ...(model && { model }) }
}
