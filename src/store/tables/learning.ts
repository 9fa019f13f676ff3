import type { Millis } from './columns.ts'

export interface PreferenceRow {
  id: number
  member_id: string
  text: string
  /** The message or run in which it was said. */
  source: string | null
  created_at: Millis
}

export interface LearningTables {
  preferences: PreferenceRow
}
