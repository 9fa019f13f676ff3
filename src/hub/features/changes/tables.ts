import type { ChangeState } from '../../../protocol/features/changes/change.ts'
import type { Verdict } from '../../../protocol/features/changes/details.ts'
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
  created_at: Millis
  updated_at: Millis
}

declare module '../../../store/schema.ts' {
  interface Schema {
    changes: ChangeRow
    /** Apart from the change, which every wake reads, since the output of checks is long. */
    change_details: { change_id: number; details: Json }
    reviews: {
      id: number
      change_id: number
      key: string | null
      author: string
      is_agent: Flag
      verdict: Verdict
      text: string
      at: Millis
    }
    /** What one person has seen of a change. */
    change_looks: { change_id: number; member_id: string; looks: Json; viewed: Json }
  }
}
