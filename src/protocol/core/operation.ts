import { z } from 'zod'
import type { Role } from './fields.ts'

export interface Operation<I extends z.ZodType = z.ZodType, O extends z.ZodType = z.ZodType> {
  summary: string
  /** The roles that may call it at all. Rules that depend on the input are checked by its handler. */
  callers: readonly Role[]
  /** Set where its handler lets in agents of any of those roles, but of people only these. */
  people?: readonly Role[]
  input: I
  output: O
  /** When a client may make the call again, though the hub may have acted on it. */
  repeat: Repeat
  internal: boolean
}

export type Repeat = 'never' | 'after-failure' | 'after-silence'

function declarer<Internal extends boolean>(repeat: Repeat, internal: Internal) {
  return <I extends z.ZodRawShape, O extends z.ZodType>(
    summary: string,
    callers: readonly Role[],
    input: I,
    output: O,
  ) => ({ summary, callers, input: z.strictObject(input), output, repeat, internal }) satisfies Operation
}

export const operation = declarer('never', false)

/** An operation that is safe to repeat, and may take long. */
export const repeatable = declarer('after-failure', false)

/** An operation that is safe to repeat and is answered at once, so that silence means a dead connection. */
export const quick = declarer('after-silence', false)

/** The same for our own runners, terminal hosts and workflow drivers. These are outside the public contract. */
export const internal = {
  operation: declarer('never', true),
  quick: declarer('after-silence', true),
}

export const OWNERS: readonly Role[] = ['owner']
export const TEAM: readonly Role[] = ['owner', 'member']
export const TEAM_AND_GUESTS: readonly Role[] = ['owner', 'member', 'guest']
export const HOSTS: readonly Role[] = ['owner', 'member', 'runner']
export const ANYONE: readonly Role[] = ['owner', 'member', 'guest', 'runner']

/** Says of an operation that its handler refuses every person but an owner, so that no UI offers it to them. */
export function ofOwnersAndAgents<T extends Operation>(declared: T) {
  return { ...declared, people: OWNERS }
}

export const Done = z.object({})
