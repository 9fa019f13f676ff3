import type { Grant } from '../../protocol/core/grant.ts'
import type { Millis } from './columns.ts'

export interface GrantTables {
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
