import type { Json, Millis } from '../../../store/schema.ts'

declare module '../../../store/schema.ts' {
  interface Schema {
    /** Each agent's latest edit of a file. `told` lists the other editors that it knows of. */
    edits: { host_id: string; path: string; member_id: string; told: Json; at: Millis }
  }
}
