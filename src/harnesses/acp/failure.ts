import { BullpenError, explain } from '../../protocol/core/errors.ts'
import type { TurnOutcome } from '../harness.ts'

const OVER_QUOTA = /\b429\b|quota|(rate|usage).limit|too many requests/i

/** ACP has no code for a provider's limit. Gemini CLI passes on the HTTP status, and others only the words. */
export function failureOf(thrown: unknown): TurnOutcome {
  const error = explain(thrown)
  const cause = BullpenError.from(thrown).cause as { code?: unknown } | undefined
  if (typeof cause?.code !== 'number' || (cause.code !== 429 && !OVER_QUOTA.test(error)))
    return { kind: 'failed', error }
  const seconds = /retry (?:in|after) (\d+(?:\.\d+)?) ?s/i.exec(error)?.[1]
  return {
    kind: 'failed',
    error,
    quota: { resetsAtMs: seconds ? Date.now() + Math.round(Number(seconds) * 1000) : null },
  }
}
