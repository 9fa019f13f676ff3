import type { Escalation } from '../../protocol/features/escalations/index.ts'
import type { Finding, SupervisionMode } from '../../protocol/features/supervision/supervision.ts'
import type { WebhookFormat } from '../../protocol/features/webhooks/webhook.ts'
import type { Flag, Json, Millis } from './columns.ts'

/** What supervision and spend know of one agent. */
export interface VitalsRow {
  member_id: string
  project: string | null
  account: string | null
  /** What an owner chose, and what its project's settings say. */
  mode: SupervisionMode | null
  usual_mode: SupervisionMode | null
  strikes: number
  struck_by: Finding['source'] | null
  /** In a row. */
  failed_turns: number
  quota_errors: number
  context_tokens: number | null
  context_window: number | null
}

export interface FindingRow extends Pick<Finding, 'source' | 'verdict' | 'text' | 'action'> {
  id: number
  member_id: string
  key: string
  /** The name of the person who whispered it. */
  author: string | null
  unheard: Flag
  at: Millis
}

/** An order to interrupt a running turn. It goes when the turn ends. */
export interface HaltRow {
  turn_id: number
  /** With a reason the turn's messages are dropped; without, they are delivered again. */
  drop_reason: string | null
}

export interface EscalationRow {
  id: number
  kind: Escalation['kind']
  /** Whom it holds. For a budget, null in both means everyone; a quota holds an account. */
  member_id: string | null
  project: string | null
  account: string | null
  budget_id: number | null
  /** The turn whose work was stuck. */
  turn_id: number | null
  reason: string
  until: Millis | null
  created_at: Millis
  resolution: string | null
}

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

export interface SupervisionTables {
  vitals: VitalsRow
  findings: FindingRow
  halts: HaltRow
  /** Has a row while the whole team is paused. */
  team_pause: { since: Millis }
  escalations: EscalationRow
  webhooks: WebhookRow
  outbox: OutboxRow
}
