import { z } from 'zod'
import { Time } from '../../core/fields.ts'
import { TASK_STATES } from './states.ts'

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

export type TaskState = z.infer<typeof TaskState>
export type Task = z.infer<typeof Task>

export { UNFINISHED } from './states.ts'
