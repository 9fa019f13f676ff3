import { z } from 'zod'
import { Decision } from '../decision.ts'
import { Handoff } from '../handoff.ts'
import { Task } from '../task.ts'
import { event } from './event.ts'

export const knowledgeEvents = [
  event('task.changed', { task: Task }),
  event('notes.changed', { channel: z.string(), version: z.int(), author: z.string() }),
  event('thread.decided', { decision: Decision }),
  event('subscription.changed', { tag: z.string(), memberId: z.string(), member: z.string(), subscribed: z.boolean() }),
  event('handoff.changed', { handoff: Handoff }),
] as const
