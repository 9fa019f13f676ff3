import { z } from 'zod'
import { Escalation, Finding } from '../supervision.ts'
import { event } from './event.ts'

export const supervisionEvents = [
  event('supervision.found', { memberId: z.string(), finding: Finding }),
  event('turn.halted', { memberId: z.string(), turnId: z.string() }),
  event('agent.failed', { memberId: z.string(), agent: z.string(), text: z.string() }),
  event('escalation.opened', { escalation: Escalation }),
  event('escalation.closed', { escalation: Escalation }),
  event('webhook.changed', { webhook: z.string() }),
] as const
