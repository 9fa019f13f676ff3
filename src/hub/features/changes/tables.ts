import type { ChangeState } from '../../../protocol/features/changes/change.ts'
import type { Flag, Json, Millis } from '../../../store/schema.ts'

export interface ChangeRow {
  id: number
  /** The runner that has its files. */
  host_id: string
  /** A change is an agent's own, or else a workflow's. */
  member_id: string | null
  workflow_id: string | null
  author: string
  root: string
  origin: string
  on_forge: Flag
  state: ChangeState
  /** Whether its runner has to act on it. */
  due: Flag
  progress: Json
  updated_at: Millis
}

declare module '../../../store/schema.ts' {
  interface Schema {
    changes: ChangeRow
  }
}
