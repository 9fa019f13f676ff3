import type { WebhookFormat } from '../../../protocol/features/webhooks/webhook.ts'
import type { Flag, Json, Millis } from '../../../store/schema.ts'

export interface WebhookRow {
  name: string
  url: string
  secret: string
  format: WebhookFormat
  events: Json
  /** It is sent only what this member may see. */
  owner_id: string
  /** How far the log has been searched for it. */
  seq: number
  last_sent_at: Millis | null
  last_error: string | null
  /** Whether `#alerts` has been told that it is failing. */
  reported: Flag
}

export interface OutboxRow {
  id: string
  webhook: string
  /** Orders the outbox. A test has 0. */
  seq: number
  payload: Json
  attempts: number
  due_at: Millis
  /** Only a test is kept once it has been tried: empty if it arrived, and else the error. */
  outcome: string | null
}

declare module '../../../store/schema.ts' {
  interface Schema {
    webhooks: WebhookRow
    outbox: OutboxRow
  }
}
