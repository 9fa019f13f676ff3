import type { Millis } from '../../../store/schema.ts'

export interface DecisionRow {
  thread_id: number
  message_seq: number
  /** The first thread in its line of supersessions. */
  lineage: number
  /** How many decisions came before it in that line. */
  position: number
  superseded_by: number | null
  decided_by: string
  decided_at: Millis
}

declare module '../../../store/schema.ts' {
  interface Schema {
    decisions: DecisionRow
    decision_terms: { term: string; lineage: number }
  }
}
