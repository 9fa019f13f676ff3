import type { Grant } from '../../../protocol/core/grant.ts'
import type { Approval } from '../../../protocol/features/approvals/approval.ts'
import type { Flag, Json, Millis } from '../../../store/schema.ts'

export interface ApprovalRow {
  id: string
  seq: number
  member_id: string
  key: string
  tool: string
  summary: string
  detail: string
  paths: Json | null
  questions: Json | null
  /** With `root`, what a lasting answer would store. */
  grants: Json | null
  root: string | null
  terminal: Flag
  overseer_id: string
  /** Whether an owner has been asked in the overseer's place. */
  escalated: Flag
  /** The messages that carried it to those asked, oldest first. */
  messages: Json
  /** When it next times out. */
  due_at: Millis
  state: Approval['state']
  answers: Json | null
  decided_by: string | null
  reason: string | null
  created_at: Millis
  closed_at: Millis | null
}

declare module '../../../store/schema.ts' {
  interface Schema {
    approvals: ApprovalRow
    approval_rules: { id: number; member_id: string; tool: string; subject: string; created_by: string }
    grants: {
      id: number
      /** The project's root path, or null for every project. */
      root: string | null
      kind: Grant['kind']
      value: string
      created_by: string
      created_at: Millis
    }
  }
}
