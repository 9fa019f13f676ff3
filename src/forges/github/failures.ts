import type { z } from 'zod'
import { oneLine } from '../../lib/text.ts'
import { BullpenError, type ErrorCode } from '../../protocol/core/errors.ts'
import { parsedFrom, type Server } from '../hosted/failures.ts'

export const GITHUB: Server = {
  title: 'GitHub',
  setting: 'github_api_url',
  renewal: 'Renew the token, with `gh auth login` or in GH_TOKEN.',
}

const GRAPHQL_CODES: Record<string, ErrorCode> = {
  NOT_FOUND: 'not_found',
  FORBIDDEN: 'forbidden',
  UNPROCESSABLE: 'conflict',
}

export function graphqlFailure({ type, message }: { type?: string | undefined; message: string }): BullpenError {
  const hint =
    type === 'FORBIDDEN'
      ? 'The token must be able to write contents, issues and pull requests, and to read actions and commit statuses.'
      : null
  return new BullpenError(GRAPHQL_CODES[type ?? ''] ?? 'unavailable', `GitHub says: ${oneLine(message, 400)}`, hint)
}

export const parsed = <T>(shape: z.ZodType<T>, data: unknown): T => parsedFrom(GITHUB, shape, data)
