import type { Millis } from '../../../store/schema.ts'

declare module '../../../store/schema.ts' {
  interface Schema {
    notes: { channel_id: string; version: number; text: string; author_id: string; created_at: Millis }
  }
}
