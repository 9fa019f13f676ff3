import type { Json } from '../../../store/schema.ts'

export interface DispatcherRow {
  project: string
  root: string
  member_id: string
  /** The runner that polls for it. */
  runner_id: string
  setup: Json
}

export interface WatchRow {
  id: number
  project: string
  /** Its subject, in the form in which two are compared. */
  key: string
  kind: string
  repo: string | null
  /** What stands for the repository in its channels' and agents' names, if anything. */
  repo_in_names: string | null
  target: string
  channels: Json
  consumer: string | null
  added_by: string
  /** The source's cursor. */
  progress: Json
  /** Counts changes, so that a repeated or stale report is recognised. */
  revision: number
  /** Failed polls in a row. */
  failures: number
  error: string | null
}

declare module '../../../store/schema.ts' {
  interface Schema {
    dispatchers: DispatcherRow
    watches: WatchRow
  }
}
