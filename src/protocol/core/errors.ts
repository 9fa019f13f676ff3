/** Every error code, with the HTTP status that carries it. */
export const ERROR_STATUS = {
  invalid_input: 400,
  invalid_settings: 400,
  unauthorized: 401,
  forbidden: 403,
  not_found: 404,
  conflict: 409,
  confirmation_required: 409,
  stale_lease: 409,
  cursor_expired: 410,
  limit_exceeded: 413,
  harness_unavailable: 424,
  rate_limited: 429,
  internal: 500,
  store_incompatible: 500,
  unreachable: 502,
  no_runner: 503,
  unavailable: 503,
  timeout: 504,
  storage_failed: 507,
} as const

export type ErrorCode = keyof typeof ERROR_STATUS

export interface ErrorBody {
  code: ErrorCode
  message: string
  hint: string | null
}

/** The one error type: a stable code, what happened, and what to do next. */
export class BullpenError extends Error {
  override readonly name = 'BullpenError'
  readonly code: ErrorCode
  readonly hint: string | null

  constructor(code: ErrorCode, message: string, hint: string | null = null, options?: ErrorOptions) {
    super(message, options)
    this.code = code
    this.hint = hint
  }

  static from(error: unknown): BullpenError {
    if (error instanceof BullpenError) return error
    return new BullpenError('internal', error instanceof Error ? error.message : String(error), null, { cause: error })
  }

  static fromBody({ code, message, hint }: ErrorBody): BullpenError {
    return new BullpenError(code, message, hint)
  }

  toJSON(): ErrorBody {
    return { code: this.code, message: this.message, hint: this.hint }
  }
}

export function hasCode(error: unknown, ...codes: ErrorCode[]): error is BullpenError {
  return error instanceof BullpenError && codes.includes(error.code)
}

/** For a promise's `catch`: recovers from errors with these codes, and passes any other on. */
export function onCode<T>(codes: ErrorCode[], recover: (error: BullpenError) => T): (error: unknown) => T {
  return (error) => {
    if (!hasCode(error, ...codes)) throw error
    return recover(error)
  }
}

/** The message and the hint as one sentence, for places with room for only one. */
export function explain(error: unknown): string {
  const { message, hint } = BullpenError.from(error)
  return hint ? `${message} ${hint}` : message
}

/** The `code` of a system error, such as `ENOENT`. */
export function systemCode(error: unknown): string | undefined {
  return error instanceof Error && 'code' in error && typeof error.code === 'string' ? error.code : undefined
}
