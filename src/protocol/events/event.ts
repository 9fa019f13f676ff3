import { z } from 'zod'
import { Time } from '../fields.ts'

export function event<T extends string, S extends z.ZodRawShape>(type: T, shape: S) {
  return z.object({ seq: z.int(), at: Time, type: z.literal(type), ...shape })
}
