import { z } from 'zod'
import { tryJson } from '../../lib/json.ts'
import { oneLine } from '../../lib/text.ts'
import { BullpenError, type ErrorCode } from '../../protocol/core/errors.ts'

const CODES: Record<number, ErrorCode> = {
  401: 'invalid_settings',
  403: 'forbidden',
  404: 'not_found',
  410: 'not_found',
}
const GRAPHQL_CODES: Record<string, ErrorCode> = {
  NOT_FOUND: 'not_found',
  FORBIDDEN: 'forbidden',
  UNPROCESSABLE: 'conflict',
}

const Detail = z.union([z.string(), z.object({ message: z.string().default('') }).transform(({ message }) => message)])
const Complaint = z.object({ message: z.string(), errors: z.array(Detail).default([]) })

/** GitHub said no. */
export class Declined extends BullpenError {
  readonly status: number
  readonly words: string

  constructor(status: number, body: string, request: string) {
    const words = wordsOf(body)
    const code = CODES[status] ?? (status >= 500 ? 'unavailable' : 'invalid_input')
    const hint = status === 401 ? 'Renew the token, with `gh auth login` or in GH_TOKEN.' : null
    super(code, `GitHub answered ${status} to ${request}: ${words}`, hint)
    this.status = status
    this.words = words
  }
}

export function declined(error: unknown, ...statuses: number[]): error is Declined {
  return error instanceof Declined && statuses.includes(error.status)
}

/** For a request to which these statuses are an answer. It gives null for them. */
export function unlessDeclined<T>(request: Promise<T>, ...statuses: number[]): Promise<T | null> {
  return request.catch((error: unknown) => (declined(error, ...statuses) ? null : Promise.reject(error)))
}

export function graphqlFailure({ type, message }: { type?: string | undefined; message: string }): BullpenError {
  const hint =
    type === 'FORBIDDEN' ? 'The token must be able to read pull requests, checks, statuses and actions.' : null
  return new BullpenError(GRAPHQL_CODES[type ?? ''] ?? 'unavailable', `GitHub says: ${oneLine(message, 400)}`, hint)
}

export function parsed<T>(shape: z.ZodType<T>, data: unknown): T {
  const result = shape.safeParse(data)
  if (result.success) return result.data
  const fault = oneLine(z.prettifyError(result.error), 200)
  throw new BullpenError('internal', `GitHub's answer was not as expected: ${fault}`, 'Check `github_api_url`.')
}

function wordsOf(body: string): string {
  const { data } = Complaint.safeParse(tryJson(body))
  return data ? oneLine([data.message, ...data.errors].filter(Boolean).join(': '), 600) : oneLine(body, 200)
}
