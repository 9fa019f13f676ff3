import { z } from 'zod'
import { event } from '../../core/event.ts'
import { HarnessName, Id, MemberRef } from '../../core/fields.ts'
import { operation, quick, TEAM } from '../../core/operation.ts'
import { Handoff } from './handoff.ts'

export const operations = {
  'handoffs.request': operation(
    'Have an agent write a handoff, and a fresh session or another agent go on from it. For owners, and the agent itself',
    TEAM,
    {
      name: MemberRef.optional().describe('By default the caller'),
      to: MemberRef.optional().describe('For owners: the agent that takes over its inbox and tasks'),
      harness: HarnessName.optional().describe('For owners: the harness of the fresh session'),
      fullness: z.number().min(0).optional().describe('From a runner: how full the context is, as a fraction'),
    },
    Handoff,
  ),
  'handoffs.get': quick('Say how far a handoff has got', TEAM, { id: Id }, Handoff),
}

export const events = [event('handoff.changed', { handoff: Handoff })]
