import { z } from 'zod'
import { event } from './event.ts'

const watch = { project: z.string(), watchId: z.string() }

export const watchEvents = [
  event('dispatcher.moved', { project: z.string() }),
  event('watch.added', watch),
  event('watch.removed', watch),
  event('watch.reported', { ...watch, consumer: z.string().nullable() }),
] as const
