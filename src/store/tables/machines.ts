import type { Role } from '../../protocol/core/fields.ts'
import type { Millis } from './columns.ts'

export interface InviteRow {
  hash: string
  /** The new member's name. With none, whoever redeems the invite chooses. */
  name: string | null
  /** Set when it lets an existing member in, rather than making one. */
  member_id: string | null
  role: Exclude<Role, 'guest'>
  invited_by: string
  expires_at: Millis
}

export interface MachineTables {
  job_leases: { name: string; holder: string; expires_at: Millis }
  invites: InviteRow
}
