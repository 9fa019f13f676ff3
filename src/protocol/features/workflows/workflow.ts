import { z } from 'zod'
import { Address, Text, Words } from '../../core/fields.ts'

export const WorkflowKind = z.enum(['run', 'milestone'])

/** An `active` workflow has a driver, or waits for its runner to give it one. Only a `resting` one can go on later. */
export const WorkflowActivity = z.enum(['active', 'resting', 'ended'])

/** What reaches a workflow from outside. It is kept until a checkpoint has taken it in. */
export const Signal = z.discriminatedUnion('type', [
  z.object({ type: z.literal('message'), seq: z.int(), id: z.string(), author: z.string(), text: z.string() }),
  z.object({ type: z.literal('command'), seq: z.int(), name: z.string(), input: z.unknown().optional() }),
])

/** Something for people to read. It wakes nobody. */
export const Notice = z.object({
  in: Address.optional().describe("By default the workflow's thread"),
  text: Words,
  details: Text.optional(),
})

export const StepOutcome = z.discriminatedUnion('state', [
  z.object({ state: z.literal('answered'), text: z.string().describe('Empty if the agent said nothing') }),
  z.object({ state: z.literal('failed'), error: z.string() }),
  z.object({ state: z.literal('withdrawn') }),
])

export const StepState = z.discriminatedUnion('state', [
  z.object({ state: z.literal('running') }),
  z.object({ state: z.literal('waiting'), reason: z.string() }),
  ...StepOutcome.options,
])

/** A host call that the code of one kind of workflow answers. */
export const WorkflowCall = z.object({
  kind: z.literal('workflow'),
  workflow: WorkflowKind,
  action: z.string(),
  input: z.unknown(),
})

export type WorkflowKind = z.infer<typeof WorkflowKind>
export type WorkflowActivity = z.infer<typeof WorkflowActivity>
export type Signal = z.infer<typeof Signal>
export type Notice = z.infer<typeof Notice>
export type StepOutcome = z.infer<typeof StepOutcome>
export type StepState = z.infer<typeof StepState>
export type WorkflowCall = z.infer<typeof WorkflowCall>

export function isOver(step: StepState): step is StepOutcome {
  return step.state !== 'running' && step.state !== 'waiting'
}
