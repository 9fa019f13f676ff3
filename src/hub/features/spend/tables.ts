import type { StoredBudget } from '../../../protocol/features/spend/limits.ts'
import type { BudgetPeriod } from '../../../protocol/features/spend/spend.ts'
import type { Finding, SupervisionMode } from '../../../protocol/features/supervision/supervision.ts'
import type { Json, Millis } from '../../../store/schema.ts'

/** One report from a harness, or the start of a turn. */
export interface UsageRow {
  member_id: string
  key: string
  purpose: 'agent' | 'supervisor'
  channel_id: string | null
  thread_id: number | null
  project: string | null
  /** The run or milestone that the turn was for. */
  workflow_id: string | null
  model: string | null
  at: Millis
  /** As YYYY-MM-DD, in the hub's zone. */
  day: string
  input_tokens: number
  output_tokens: number
  cache_read_tokens: number
  cache_write_tokens: number
  cost_usd: number | null
  /** Whether the cost is from the table of prices, and not the harness's own. */
  estimated: 0 | 1
  turns: number
}

export interface BudgetRow {
  id: number
  member_id: string | null
  project: string | null
  period: BudgetPeriod
  limits: Json
  /** The day that a daily budget's counts are of. */
  day: string
  tokens: number
  cost_usd: number
  turns: number
  state: StoredBudget['state']
}

/** What supervision and spend know of one agent. */
export interface VitalsRow {
  member_id: string
  project: string | null
  account: string | null
  /** The model that it last used. */
  model: string | null
  /** Its account's `PlanUse`. */
  plan: Json | null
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

declare module '../../../store/schema.ts' {
  interface Schema {
    usage: UsageRow
    budgets: BudgetRow
    vitals: VitalsRow
  }
}
