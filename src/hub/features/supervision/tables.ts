import type { Finding } from '../../../protocol/features/supervision/supervision.ts'
import type { Flag, Millis } from '../../../store/schema.ts'

export interface FindingRow extends Pick<Finding, 'source' | 'verdict' | 'text' | 'action'> {
  id: number
  member_id: string
  key: string
  /** The name of the person who whispered it. */
  author: string | null
  unheard: Flag
  at: Millis
}

declare module '../../../store/schema.ts' {
  interface Schema {
    findings: FindingRow
  }
}
