import type { Kysely } from 'kysely'
import type { Intent, MemberKind, Rights, Role, WakePolicy } from '../protocol/core/fields.ts'
import type { ActivityKind, Cause, DeliveryState, Message } from '../protocol/core/records.ts'
import type { AgentTables } from './tables/agents.ts'
import type { ApprovalTables } from './tables/approvals.ts'
import type { Flag, Json, Millis } from './tables/columns.ts'
import type { GrantTables } from './tables/grants.ts'
import type { KnowledgeTables, ThreadOutcome } from './tables/knowledge.ts'
import type { LearningTables } from './tables/learning.ts'
import type { MachineTables } from './tables/machines.ts'
import type { PresenceTables } from './tables/presence.ts'
import type { RunTables } from './tables/runs.ts'
import type { SpendTables } from './tables/spend.ts'
import type { SupervisionTables } from './tables/supervision.ts'
import type { WatchTables } from './tables/watches.ts'

export type { AgentRow } from './tables/agents.ts'

export interface MemberRow {
  id: string
  name: string
  kind: MemberKind
  role: Role
  created_at: Millis
  archived_at: Millis | null
}

export interface ChannelRow {
  id: string
  /** The case-folded name, or for a DM the two member ids. */
  key: string
  name: string | null
  topic: string
  topic_by: string | null
  topic_at: Millis | null
  dm_a: string | null
  dm_b: string | null
  /** Who may see what happens here. */
  audience: string
  created_by: string | null
  created_at: Millis
}

export interface ThreadRow {
  id: number
  channel_id: string
  title: string
  author_id: string
  created_at: Millis
}

export interface MessageRow {
  seq: number
  channel_id: string
  thread_id: number | null
  /** Whether the channel's main line shows it: it is in no thread, or opens one. */
  main_line: Flag
  author_id: string
  kind: Message['kind']
  intent: Intent
  text: string
  details: string | null
  action: string | null
  artifacts: Json | null
  gateway_fields: Json | null
  reply_to: number | null
  hop: number
  /** The hop-0 message that this one descends from. */
  chain: number
  /** The author's turn when it was sent. */
  turn_id: number | null
  idempotency_key: string | null
  created_at: Millis
}

export interface DeliveryRow {
  id: number
  message_seq: number
  member_id: string
  cause: Cause
  intent: Intent
  rights: Rights
  /** With `thread_id`, the conversation that the reply goes to. For an answer it is the asking turn's. */
  channel_id: string
  thread_id: number | null
  /** The messages that the recipient's final text will answer. */
  asks: Json
  /** Whether the author still waits for this recipient's answer. */
  owed: Flag
  /** The recipient's latest answer. */
  answer_seq: number | null
  hop: number
  state: DeliveryState
  /** Why it is held, or how the last attempt failed. */
  note: string | null
  attempts: number
  /** How often it has been handed over, failed or not. */
  handovers: number
  due_at: Millis
  /** Whether `due_at` is a short wait for more pasted lines. */
  settling: Flag
  /** Set when a member with no host claimed it. */
  lease: string | null
  lease_expires_at: Millis | null
  /** Set when a session claimed it. */
  turn_id: number | null
  created_at: Millis
}

export interface TurnRow {
  id: number
  member_id: string
  channel_id: string
  thread_id: number | null
  rights: Rights
  asks: Json
  /** The hop and chain of messages sent during it. */
  hop: number
  chain: number
  answered: Flag
  started_at: Millis
  ended_at: Millis | null
}

export interface HostRow {
  id: string
  member_id: string
  name: string
  capabilities: Json
  live_until: Millis
}

export interface Schema
  extends AgentTables,
    ApprovalTables,
    GrantTables,
    MachineTables,
    PresenceTables,
    SupervisionTables,
    SpendTables,
    KnowledgeTables,
    RunTables,
    WatchTables,
    LearningTables {
  meta: { key: 'version' | 'seq' | 'indexed_seq'; value: number }
  events: { seq: number; at: Millis; type: string; audience: string; data: Json | null }
  members: MemberRow
  /** Current and former names, case-folded. */
  names: { key: string; member_id: string }
  credentials: {
    hash: string
    member_id: string
    kind: 'member' | 'session' | 'password' | 'link' | 'browser'
    created_at: Millis
  }
  projects: { root: string; name: string; channel_id: string; seq: number }
  channels: ChannelRow
  memberships: { channel_id: string; member_id: string; wake: WakePolicy }
  threads: ThreadRow & ThreadOutcome
  thread_tags: { thread_id: number; tag: string }
  messages: MessageRow
  /** `thread_id` is 0 for the main line. */
  cursors: { member_id: string; channel_id: string; thread_id: number; seq: number }
  deliveries: DeliveryRow
  turns: TurnRow
  /** Chains whose hop limit `#alerts` has been told of. */
  halted_chains: { chain: number }
  hosts: HostRow
  leases: { member_id: string; host_id: string }
  host_calls: { id: number; host_id: string; call: Json; reply: Json | null; expires_at: Millis }
  activity: { member_id: string; id: number; kind: ActivityKind; text: string; at: Millis }
}

export type Db = Kysely<Schema>
