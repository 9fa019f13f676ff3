import type { HarnessName, Rights } from '../../../protocol/core/fields.ts'
import type { HandoffState } from '../../../protocol/features/handoffs/handoff.ts'
import type { Millis } from '../../../store/schema.ts'

export interface HandoffRow {
  id: number
  from_id: string
  to_id: string
  /** Set if the successor runs on another one. */
  harness: HarnessName | null
  /** Those of the successor's first turn. */
  rights: Rights
  channel_id: string
  thread_id: number
  request_seq: number
  briefing_seq: number | null
  state: HandoffState
  /** The host call that starts the successor, until its reply has been read. */
  call_id: number | null
  /** When the agent's time to write is up. */
  due_at: Millis
  created_at: Millis
}

declare module '../../../store/schema.ts' {
  interface Schema {
    handoffs: HandoffRow
  }
}
