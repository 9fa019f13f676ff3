import { z } from 'zod'
import { event } from '../../core/event.ts'
import { Time } from '../../core/fields.ts'
import { quick, TEAM } from '../../core/operation.ts'

export const EscalationAction = z.enum(['resume', 'abort', 'raise', 'lift'])

/** Something that stops work until a person, or the clock, ends it. */
export const Escalation = z.object({
  id: z.string(),
  kind: z
    .enum(['stuck', 'budget', 'quota', 'sign-in', 'plan', 'share'])
    .describe('A "plan" has run over into paid credits, and a "share" is the part of one that a budget allows'),
  agent: z.string().nullable().describe('For a quota, the agent that ran into it'),
  project: z.string().nullable().default(null).describe('For a budget stop, the project whose budget it is'),
  reason: z.string(),
  actions: z.array(EscalationAction).describe('What `escalations.resolve` takes for it'),
  until: Time.nullable().describe('When it ends, or the provider is tried again, by itself'),
  createdAt: Time,
  resolution: z.string().nullable().describe('How it ended, once it has'),
})

export type EscalationAction = z.infer<typeof EscalationAction>
export type Escalation = z.infer<typeof Escalation>

export const operations = {
  'escalations.list': quick(
    'List what is holding work up: stuck agents, budgets that are used up, quotas and sign-ins',
    TEAM,
    {},
    z.array(Escalation),
  ),
}

export const events = [
  event('escalation.opened', { escalation: Escalation }),
  event('escalation.changed', { escalationId: z.string() }),
  event('escalation.closed', { escalation: Escalation }),
]
