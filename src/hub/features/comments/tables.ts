import type { Severity } from '../../../protocol/features/comments/comment.ts'
import type { Flag, Json, Millis } from '../../../store/schema.ts'

export interface CommentRow {
  id: number
  change_id: number
  /** The comment that it replies to. */
  parent_id: number | null
  /** A name, since it may be that of someone on the forge. */
  author: string
  is_agent: Flag
  text: string
  /** The member who has yet to send it. */
  draft_of: string | null
  anchor: Json | null
  severity: Severity | null
  resolved_by: string | null
  /** Whether the pull request has it. */
  on_forge: Flag
  created_at: Millis
}

declare module '../../../store/schema.ts' {
  interface Schema {
    comments: CommentRow
  }
}
