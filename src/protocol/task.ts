import { z } from 'zod'
import { Time } from './fields.ts'
import { TASK_STATES } from './task-states.ts'

export const TaskState = z.enum(TASK_STATES)

export const Task = z.object({
  id: z.string(),
  channel: z.string(),
  title: z.string(),
  body: z.string(),
  state: TaskState,
  author: z.string(),
  owner: z.string().nullable(),
  needs: z.array(z.string()).describe('The tasks that it depends on'),
  blockedBy: z.array(z.string()).describe('Those of them that are not done'),
  ready: z.boolean().describe('Open, and blocked by nothing'),
  managed: z.boolean().describe('A workflow drives it: only its author and owners change it, and it wakes nobody'),
  note: z.string().nullable().describe('What was said with the last change of state'),
  createdAt: Time,
  updatedAt: Time,
})

export const Notes = z.object({
  channel: z.string(),
  version: z.int().describe('0 until the page is first written'),
  text: z.string(),
  author: z.string().nullable(),
  updatedAt: Time.nullable(),
})

export type TaskState = z.infer<typeof TaskState>
export type Task = z.infer<typeof Task>
export type Notes = z.infer<typeof Notes>

export { UNFINISHED } from './task-states.ts'
