import type { z } from 'zod'
import { oneLine } from '../../lib/text.ts'
import { BullpenError } from './errors.ts'

/** Checks outside input once, at the edge, and words the first fault for the person who made it. */
export function parseInput<S extends z.ZodType>(schema: S, input: unknown, what: string): z.output<S> {
  const result = schema.safeParse(input, { error: (issue) => (issue.input === undefined ? 'is required' : undefined) })
  if (result.success) return result.data

  const { issues } = result.error
  const overLimit = issues.find((issue) => issue.code === 'custom' && issue.params?.limit)
  if (overLimit) throw new BullpenError('limit_exceeded', overLimit.message)
  const faults = issues
    .slice(0, 3)
    .map(({ path, message }) => (path.length ? `${path.join('.')}: ${message}` : message))
  throw new BullpenError('invalid_input', `Invalid input for ${what}. ${oneLine(faults.join('; '), 500)}.`)
}
