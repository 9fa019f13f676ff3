import type { PlanUse } from '../../protocol/core/usage.ts'
import type { Failure, FailureTable } from '../failures.ts'
import type { Account, RateLimits } from './wire.ts'

export const SIGN_IN = 'Run `codex login`.'

/** The codes are those of `codexErrorInfo`. Its `usageLimitExceeded` also covers what no wait will cure. */
export const FAILURES: FailureTable = {
  signIn: `${SIGN_IN} If a key in a variable pays, renew that instead and run \`bullpen restart\`.`,
  rows: [
    ['no-credit', /SpendLimitExceeded"|quota exceeded|out of credits|upgrade to Plus: |"httpStatusCode":402/i],
    ['limit', /"(usage|rate)LimitExceeded"|"httpStatusCode":429/],
    ['signed-out', /"unauthorized"|"httpStatusCode":401|\b401 Unauthorized|token could not be refreshed/],
    ['context-full', /"contextWindowExceeded"|ran out of room/],
    ['overloaded', /"serverOverloaded"|"\w+Unavailable"|at capacity|"httpStatusCode":5[02][39]/],
  ],
}

export function signInOf({ account, requiresOpenaiAuth }: Account, provider: string | null | undefined): string {
  if (!requiresOpenaiAuth || !account) return `the provider ${provider ?? 'in its config.toml'}`
  if (account.type === 'chatgpt') return `a subscription (ChatGPT${account.planType ? ` ${account.planType}` : ''})`
  return account.type === 'apiKey' ? 'an API key' : `the provider ${account.type}`
}

const NAMES: Record<number, string> = { 300: 'five-hour', 10080: 'weekly' }

export function planOf({ primary, secondary, credits, normalModelSlug }: RateLimits): PlanUse {
  const windows = [primary, secondary].flatMap((window) => {
    if (!window) return []
    const { usedPercent, windowDurationMins: minutes, resetsAt } = window
    const length = minutes ? (NAMES[minutes] ?? `${Math.round(minutes / 60)}-hour`) : 'current'
    const name = normalModelSlug ? `${length} ${normalModelSlug}` : length
    return { name, usedPercent, resetsAtMs: resetsAt ? resetsAt * 1000 : null }
  })
  // Codex has no flag for this. Once a window is full, it draws on credits if there are any.
  return { windows, onCredits: credits?.hasCredits === true && windows.some(({ usedPercent }) => usedPercent >= 100) }
}

/** When the last of the limits that are used up is lifted. */
export function limitIn(limits: RateLimits): Failure['quota'] {
  const { windows, onCredits } = planOf(limits)
  const full = onCredits ? [] : windows.filter(({ usedPercent }) => usedPercent >= 100)
  if (full.length === 0) return undefined
  const resetsAtMs = Math.max(...full.map((window) => window.resetsAtMs ?? 0)) || null
  return { resetsAtMs, ...(limits.normalModelSlug && { model: limits.normalModelSlug }) }
}
