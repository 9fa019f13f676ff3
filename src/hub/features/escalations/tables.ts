import type { Escalation } from '../../../protocol/features/escalations/index.ts'
import type { Millis } from '../../../store/schema.ts'

export interface EscalationRow {
  id: number
  kind: Escalation['kind']
  /** Whom it holds. For a budget, null in both means everyone; a quota holds an account. */
  member_id: string | null
  project: string | null
  account: string | null
  /** For a quota, a part of the name of the models that it alone holds. */
  model: string | null
  budget_id: number | null
  /** The turn whose work was stuck. */
  turn_id: number | null
  reason: string
  until: Millis | null
  /** Set if `until` is only the time of the next try. It stays open over that, and holds nobody while it `tries`. */
  retry: 'waits' | 'tries' | null
  created_at: Millis
  resolution: string | null
}

declare module '../../../store/schema.ts' {
  interface Schema {
    escalations: EscalationRow
  }
}
