import { numbered } from '../ids.ts'

export const taskId = numbered('task', 'task')
export const handoffId = numbered('handoff', 'handoff')
