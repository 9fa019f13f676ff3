import type { Permissions } from '../../protocol/fields.ts'
import type { Json } from './columns.ts'

export interface AgentRow {
  member_id: string
  host_id: string
  spec: Json
  state: 'starting' | 'ready' | 'stopped' | 'failed'
  error: string | null
  session_id: string | null
  pid: number | null
  branch: string | null
  permissions: Permissions | null
}

export interface AgentTables {
  agents: AgentRow
}
