import type { Permissions } from '../../../protocol/core/fields.ts'
import type { WorkflowActivity, WorkflowKind } from '../../../protocol/features/workflows/workflow.ts'
import type { Flag, Json, Millis } from '../../../store/schema.ts'

export interface WorkflowRow {
  id: string
  seq: number
  kind: WorkflowKind
  /** The service member that it speaks as. */
  member_id: string
  /** Its files are on this runner's disk, so no other can drive it. */
  host_id: string
  channel_id: string
  thread_id: number
  started_by: string
  /** The loosest that its agents may have. */
  permissions: Permissions
  /** The names of agents that outlast it and that it may use all the same. */
  borrows: Json
  setup: Json
  state: Json | null
  activity: WorkflowActivity
  /** The hash of its driver's credential, and the number of that driver's last checkpoint. */
  driver: string | null
  checkpoint: number
  /** The offer of grants that one of its commands has waited for since that checkpoint. */
  awaited_offer: string | null
  created_at: Millis
  updated_at: Millis
}

export interface WorkflowAgentRow {
  workflow_id: string
  member_id: string
  engaged: Flag
  borrowed: Flag
  /** What the workflow last asked it to be. */
  spec: Json
  /** Its row in `agents` before this engagement, to be put back. */
  former: Json | null
  /** Its session in this workflow, kept between engagements. */
  session_id: string | null
}

export interface StepRow {
  workflow_id: string
  key: string
  member_id: string
  message_seq: number
  channel_id: string
  thread_id: number | null
  brief: string
  steerable: Flag
  headline: string | null
  /** The agent's latest answer, as it gave it. */
  answer: string | null
  outcome: Json | null
}

declare module '../../../store/schema.ts' {
  interface Schema {
    workflows: WorkflowRow
    workflow_commands: { seq: number; workflow_id: string; name: string; input: Json }
    workflow_agents: WorkflowAgentRow
    steps: StepRow
  }
}
