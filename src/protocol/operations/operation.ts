import { z } from 'zod'
import type { Role } from '../fields.ts'

export interface Operation<I extends z.ZodType = z.ZodType, O extends z.ZodType = z.ZodType> {
  summary: string
  /** The roles that may call it at all. Rules that depend on the input are checked by its handler. */
  callers: readonly Role[]
  input: I
  output: O
}

export function operation<I extends z.ZodRawShape, O extends z.ZodType>(
  summary: string,
  callers: readonly Role[],
  input: I,
  output: O,
) {
  return { summary, callers, input: z.strictObject(input), output } satisfies Operation
}

export const OWNERS: readonly Role[] = ['owner']
export const TEAM: readonly Role[] = ['owner', 'member']
export const TEAM_AND_GUESTS: readonly Role[] = ['owner', 'member', 'guest']
export const HOSTS: readonly Role[] = ['owner', 'member', 'runner']
export const ANYONE: readonly Role[] = ['owner', 'member', 'guest', 'runner']

export const Done = z.object({})
