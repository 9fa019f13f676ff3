import type { Generated } from 'kysely'
import type { Permissions } from '../../protocol/core/fields.ts'
import type { Flag, Json } from './columns.ts'

export interface AgentRow {
  member_id: string
  host_id: string
  spec: Json
  state: 'starting' | 'ready' | 'compacting' | 'parked' | 'stopped' | 'failed'
  error: string | null
  session_id: string | null
  pid: number | null
  branch: string | null
  permissions: Permissions | null
  permission_mode: string | null
  paused: Flag
  /** Its place in the queue for a turn. */
  ticket: number | null
  may_spawn: Flag
  spawner_id: string | null
  /** The top of its working tree, on its runner's machine. */
  checkout: string | null
  /** A digest of the role and system prompt that its session knows. */
  briefed: string | null
  /** Whether its deliveries wait for the session that is to take over. */
  handing_off: Flag
}

type Defaulted = 'paused' | 'may_spawn' | 'handing_off'

export interface AgentTables {
  agents: Omit<AgentRow, Defaulted> & Record<Defaulted, Generated<Flag>>
}
