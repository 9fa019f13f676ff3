import type { Json, Millis } from '../../../store/schema.ts'

export interface AttachmentRow {
  id: string
  member_id: string
  /** Null until it is sent. */
  message_seq: number | null
  /** Files with the same content share one. */
  upload: string
  /** The attachment as its message shows it. */
  facts: Json
  created_at: Millis
}

declare module '../../../store/schema.ts' {
  interface Schema {
    attachments: AttachmentRow
    /** `hash` is null until it is finished. */
    uploads: { id: string; member_id: string; hash: string | null; created_at: Millis }
    file_chunks: { upload: string; number: number; base64: string }
  }
}
