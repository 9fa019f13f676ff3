import type { Generated } from 'kysely'
import type { HarnessName, Rights } from '../../protocol/core/fields.ts'
import type { ThreadState } from '../../protocol/core/records.ts'
import type { HandoffState } from '../../protocol/features/handoffs/handoff.ts'
import type { TaskState } from '../../protocol/features/tasks/task.ts'
import type { Flag, Json, Millis } from './columns.ts'

export interface TaskRow {
  id: number
  channel_id: string
  title: string
  body: string
  state: TaskState
  managed: Flag
  /** Those of the turn that worded it. Whoever it wakes gets no more. */
  rights: Rights
  author_id: string
  owner_id: string | null
  note: string | null
  idempotency_key: string | null
  created_at: Millis
  updated_at: Millis
}

/** What the `threads` table holds of how a thread ended and where it came from. */
export interface ThreadOutcome {
  state: Generated<ThreadState>
  summary: string | null
  split_from: number | null
  /** The decided thread that it replaces, or will once it is decided. */
  supersedes: number | null
}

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

/** A question to a tag, for as long as it is going round. */
export interface TagQuestionRow {
  message_seq: number
  tags: Json
  /** The ids of the members asked so far. The last one has it now. */
  asked: Json
  due_at: Millis
}

export interface HandoffRow {
  id: number
  from_id: string
  to_id: string
  /** Set if the successor runs on another one. */
  harness: HarnessName | null
  /** Those of the successor's first turn. */
  rights: Rights
  channel_id: string
  thread_id: number
  request_seq: number
  briefing_seq: number | null
  state: HandoffState
  /** The host call that starts the successor, until its reply has been read. */
  call_id: number | null
  /** When the agent's time to write is up. */
  due_at: Millis
  created_at: Millis
}

export interface KnowledgeTables {
  tasks: TaskRow
  task_needs: { task_id: number; needs_id: number }
  notes: { channel_id: string; version: number; text: string; author_id: string; created_at: Millis }
  /** Each agent's latest edit of a file. `told` lists the other editors that it knows of. */
  edits: { host_id: string; path: string; member_id: string; told: Json; at: Millis }
  decisions: DecisionRow
  decision_terms: { term: string; lineage: number }
  /** `asked_seq` is the last question that went to the member under this tag. */
  subscriptions: { tag: string; member_id: string; asked_seq: number }
  tag_questions: TagQuestionRow
  handoffs: HandoffRow
}
