import type { Millis } from '../../../store/schema.ts'

declare module '../../../store/schema.ts' {
  interface Schema {
    away: { member_id: string; text: string }
    /** Guests that are connected, and the gateway that vouches for that. */
    guests: { member_id: string; listener: string; live_until: Millis }
    /** The time that a client last said it had read to. `target` is a channel's id, or the other member's. */
    read_markers: { member_id: string; target: string; at: Millis }
  }
}
