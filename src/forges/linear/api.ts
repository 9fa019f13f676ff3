import { LinearClient, LinearError, LinearErrorType } from '@linear/sdk'
import type { z } from 'zod'
import { oneLine } from '../../lib/text.ts'
import { BullpenError } from '../../protocol/core/errors.ts'
import { parsedFrom, type Server } from '../hosted/failures.ts'
import type { ForgeMachine } from '../kind.ts'
import { RateLimited } from '../rules.ts'

const LINEAR: Server = {
  title: 'Linear',
  setting: 'linear_api_url',
  renewal: 'Make a key under Settings, Security and access, and put it in LINEAR_API_KEY.',
}

/** One query, and the shape of its answer. The SDK's own models would ask again for each relation of each issue. */
export type Ask = <T>(shape: z.ZodType<T>, query: string, variables: Record<string, unknown>) => Promise<T>

export function linearApi(
  { env, settings: own, now }: Pick<ForgeMachine, 'env' | 'settings' | 'now'>,
  apiUrl: string,
): Ask {
  const apiKey = env.LINEAR_API_KEY?.trim()
  return async (shape, query, variables) => {
    if (!apiKey)
      throw new BullpenError('invalid_settings', '`linear_team` is set, and LINEAR_API_KEY is not.', LINEAR.renewal)
    const signal = AbortSignal.timeout(Math.ceil(own.forgeTimeoutSeconds * 1000))
    const answer = await new LinearClient({ apiKey, apiUrl, signal }).client
      .rawRequest(query, variables)
      .catch((error: unknown) => {
        throw failureOf(error, apiUrl, now() + own.rateLimitSeconds * 1000, now())
      })
    return parsedFrom(LINEAR, shape, answer.data)
  }
}

function failureOf(error: unknown, apiUrl: string, usualRetryAtMs: number, nowMs: number): BullpenError {
  const words = oneLine(BullpenError.from((error as Error).cause ?? error).message, 400)
  if (!(error instanceof LinearError))
    return new BullpenError('unreachable', `Cannot reach Linear at ${new URL(apiUrl).origin}: ${words}`)
  const { type, status = 0, retryAfter } = error as LinearError & { retryAfter?: number }
  if (type === LinearErrorType.Ratelimited)
    return new RateLimited('Linear', retryAfter ? nowMs + retryAfter * 1000 : usualRetryAtMs)
  if (type === LinearErrorType.AuthenticationError || status === 401)
    return new BullpenError('invalid_settings', `Linear refused the key: ${words}`, LINEAR.renewal)
  const code = status >= 500 ? 'unavailable' : type === LinearErrorType.Forbidden ? 'forbidden' : 'invalid_input'
  return new BullpenError(code, `Linear answered: ${words}`)
}
