import { z } from 'zod'
import { WorkflowKind } from '../workflow.ts'
import { event } from './event.ts'

export const runEvents = [
  event('workflow.changed', { kind: WorkflowKind, workflowId: z.string() }),
  event('workflow.signalled', { workflowId: z.string() }),
] as const
