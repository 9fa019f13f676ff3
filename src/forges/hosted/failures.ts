import { z } from 'zod'
import { tryJson } from '../../lib/json.ts'
import { oneLine } from '../../lib/text.ts'
import { BullpenError, type ErrorCode } from '../../protocol/core/errors.ts'

/** What errors say of a server. */
export interface Server {
  title: string
  /** The setting that has its address. */
  setting: string
  renewal: string
}

const CODES: Record<number, ErrorCode> = {
  401: 'invalid_settings',
  403: 'forbidden',
  404: 'not_found',
  410: 'not_found',
}

const Detail = z.union([z.string(), z.object({ message: z.string().default('') }).transform(({ message }) => message)])
const Complaint = z.object({ message: z.string(), errors: z.array(Detail).nullish() })

/** The forge said no. */
export class Declined extends BullpenError {
  readonly status: number
  readonly words: string

  constructor(server: Server, status: number, body: string, request: string) {
    const words = wordsOf(body)
    const code = CODES[status] ?? (status >= 500 ? 'unavailable' : 'invalid_input')
    const hint = status === 401 ? server.renewal : null
    super(code, `${server.title} answered ${status} to ${request}: ${words}`, hint)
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

export function parsedFrom<T>(server: Server, shape: z.ZodType<T>, data: unknown): T {
  const result = shape.safeParse(data)
  if (result.success) return result.data
  const fault = oneLine(z.prettifyError(result.error), 200)
  throw new BullpenError(
    'internal',
    `${server.title}'s answer was not as expected: ${fault}`,
    `Check \`${server.setting}\`.`,
  )
}

function wordsOf(body: string): string {
  const { data } = Complaint.safeParse(tryJson(body))
  return data ? oneLine([data.message, ...(data.errors ?? [])].filter(Boolean).join(': '), 600) : oneLine(body, 200)
}

/** One request and its whole answer. Whatever keeps that from arriving passes with time. */
export async function exchange(server: Server, url: string, init: RequestInit, timeoutSeconds: number) {
  try {
    const response = await fetch(url, { ...init, signal: AbortSignal.timeout(Math.ceil(timeoutSeconds * 1000)) })
    return { status: response.status, headers: response.headers, body: await response.text() }
  } catch (error) {
    const { message } = BullpenError.from((error as Error).cause ?? error)
    throw new BullpenError('unreachable', `Cannot reach ${server.title} at ${new URL(url).origin}: ${message}`)
  }
}
