import { z } from 'zod'
import { event } from './event.ts'

const watch = { project: z.string(), watchId: z.string() }

export const watchEvents = [event('watch.added', watch), event('watch.removed', watch)] as const
