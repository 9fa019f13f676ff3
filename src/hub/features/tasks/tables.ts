import type { Rights } from '../../../protocol/core/fields.ts'
import type { TaskState } from '../../../protocol/features/tasks/task.ts'
import type { Flag, Millis } from '../../../store/schema.ts'

export interface TaskRow {
  id: number
  channel_id: string
  title: string
  body: string
  state: TaskState
  managed: Flag
  /** Those of the turn that worded it. Whoever it wakes gets no more. */
  rights: Rights
  author_id: string
  owner_id: string | null
  note: string | null
  idempotency_key: string | null
  created_at: Millis
  updated_at: Millis
}

declare module '../../../store/schema.ts' {
  interface Schema {
    tasks: TaskRow
    task_needs: { task_id: number; needs_id: number }
  }
}
