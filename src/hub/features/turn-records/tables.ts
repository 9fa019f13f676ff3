import type { Json, Millis } from '../../../store/schema.ts'

export interface TurnRecordRow {
  turn_id: number
  member_id: string
  /** Where its agent worked. */
  cwd: string
  entries: number
  characters: number
  left_out: number
  usage: Json | null
  /** Of the last addition. */
  key: string | null
  started_at: Millis
}

declare module '../../../store/schema.ts' {
  interface Schema {
    turn_records: TurnRecordRow
    turn_entries: { turn_id: number; number: number; entry: Json }
  }
}
