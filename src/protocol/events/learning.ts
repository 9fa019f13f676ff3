import { z } from 'zod'
import { event } from './event.ts'

export const learningEvents = [
  event('preference.changed', { personId: z.string(), preferenceId: z.string(), forgotten: z.boolean() }),
] as const
