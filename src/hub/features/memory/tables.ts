import type { Millis } from '../../../store/schema.ts'

export interface PreferenceRow {
  id: number
  member_id: string
  text: string
  /** The message or run in which it was said. */
  source: string | null
  created_at: Millis
}

declare module '../../../store/schema.ts' {
  interface Schema {
    preferences: PreferenceRow
  }
}
