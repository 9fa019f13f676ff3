import type { TurnOutcome } from './harness.ts'

/** Why a provider refused a turn, as far as that decides what to do next. */
export type FailureKind = 'overloaded' | 'limit' | 'signed-out' | 'no-credit' | 'context-full'

/** One harness's words and codes for each kind. The first row that matches counts. */
export interface FailureTable {
  rows: readonly [FailureKind, RegExp][]
  /** How to sign in again. */
  signIn: string
}

export type Failure = Extract<TurnOutcome, { kind: 'failed' }>

const ADD_CREDIT = 'Add credit, or raise its spending limit, with the provider.'

/** `code` is whatever the harness says besides the words, such as an HTTP status. */
export function failureBy(
  { rows, signIn }: FailureTable,
  error: string,
  code: unknown,
  quota: Failure['quota'] = { resetsAtMs: null },
): Failure {
  const cause = rows.find(([, pattern]) => pattern.test(`<${JSON.stringify(code ?? null)}> ${error}`))?.[0]
  switch (cause) {
    case undefined:
      return { kind: 'failed', error }
    case 'limit':
      return { kind: 'failed', error, quota }
    case 'signed-out':
      return { kind: 'failed', error, account: { fault: 'the provider no longer accepts it', cure: signIn } }
    case 'no-credit':
      return { kind: 'failed', error, account: { fault: 'the account cannot pay for this', cure: ADD_CREDIT } }
    case 'overloaded':
      return { kind: 'failed', error: `The provider is overloaded. ${error}`, isOverloaded: true }
    case 'context-full':
      return { kind: 'failed', error: `Its context is full. ${error}`, isContextFull: true }
  }
}
