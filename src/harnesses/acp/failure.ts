import { BullpenError, explain } from '../../protocol/core/errors.ts'
import { type FailureTable, failureBy } from '../failures.ts'
import type { TurnOutcome } from '../harness.ts'

/** ACP has a code only for a missing sign-in. Gemini CLI passes on the HTTP status, and others only the words. */
const FAILURES: FailureTable = {
  signIn: "Sign in again with the agent's own program.",
  rows: [
    ['no-credit', /^<402>|insufficient[_ ](quota|credit|balance|funds)|credit balance is too low/i],
    ['limit', /\b429\b|quota|(rate|usage).limit|too many requests/i],
    [
      'signed-out',
      /^<401>|authentication (required|failed)|unauthori[sz]ed|(invalid|incorrect) api key|api key not valid/i,
    ],
    ['context-full', /context.(length|window)|prompt is too long|input token count.*exceeds/i],
    ['overloaded', /^<5[02][39]>|overloaded|at capacity/i],
  ],
}

export function failureOf(thrown: unknown): TurnOutcome {
  const error = explain(thrown)
  const cause = BullpenError.from(thrown).cause as { code?: unknown } | undefined
  if (typeof cause?.code !== 'number') return { kind: 'failed', error }
  const seconds = /retry (?:in|after) (\d+(?:\.\d+)?) ?s/i.exec(error)?.[1]
  const resetsAtMs = seconds ? Date.now() + Math.round(Number(seconds) * 1000) : null
  return failureBy(FAILURES, error, cause.code, { resetsAtMs })
}
