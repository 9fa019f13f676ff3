import type { Generated, Kysely } from 'kysely'
import type { Intent, MemberKind, Permissions, Rights, Role, WakePolicy } from '../protocol/core/fields.ts'
import type { ActivityKind, Cause, DeliveryState, Message, ThreadState } from '../protocol/core/records.ts'

// Columns use only types that SQLite and PostgreSQL share: times are epoch milliseconds, flags 0 or 1, JSON is text.
export type Millis = number
export type Flag = 0 | 1
export type Json = string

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
  state: Generated<ThreadState>
  summary: string | null
  split_from: number | null
  /** The decided thread that it replaces, or will once it is decided. */
  supersedes: number | null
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
  attachments: Json | null
  gateway_fields: Json | null
  reply_to: number | null
  hop: number
  /** The hop-0 message that this one descends from. */
  chain: number
  /** The author's turn when it was sent. */
  turn_id: number | null
  idempotency_key: string | null
  created_at: Millis
  edited_at: Millis | null
  deleted_at: Millis | null
  /** It reports progress, and is unread only for someone to whom it was delivered. */
  routine: Flag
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
  /** The directory in which the agent took it. */
  cwd: string | null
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
  sign_in: string | null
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

/** An order to interrupt a running turn. It goes when the turn ends. */
export interface HaltRow {
  turn_id: number
  /** With a reason the turn's messages are dropped; without, they are delivered again. */
  drop_reason: string | null
}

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

/** The core's tables. Each of the hub's features adds its own, in its `tables.ts`. */
export interface Schema {
  meta: { key: 'version' | 'seq' | 'indexed_seq' | 'pruned_seq' | 'expired_seq' | 'logs_pruned_at'; value: number }
  events: { seq: number; at: Millis; type: string; audience: string; data: Json | null }
  members: MemberRow
  /** Current and former names, case-folded. */
  names: { key: string; member_id: string }
  credentials: {
    hash: string
    member_id: string
    kind: 'member' | 'session' | 'password' | 'link' | 'browser' | 'delegate'
    created_at: Millis
  }
  invites: InviteRow
  job_leases: { name: string; holder: string; expires_at: Millis }
  projects: { root: string; name: string; channel_id: string; seq: number }
  channels: ChannelRow
  memberships: { channel_id: string; member_id: string; wake: WakePolicy }
  threads: ThreadRow
  thread_tags: { thread_id: number; tag: string }
  messages: MessageRow
  /** `thread_id` is 0 for the main line. */
  cursors: { member_id: string; channel_id: string; thread_id: number; seq: number }
  deliveries: DeliveryRow
  turns: TurnRow
  /** Chains whose hop limit `#alerts` has been told of. */
  halted_chains: { chain: number }
  halts: HaltRow
  /** Has a row while the whole team is paused. */
  team_pause: { since: Millis }
  agents: Omit<AgentRow, Defaulted> & Record<Defaulted, Generated<Flag>>
  hosts: HostRow
  leases: { member_id: string; host_id: string }
  /** Calls that have changed something, with their result once they have one. */
  request_keys: { member_id: string; key: string; result: Json | null; at: Millis }
  host_calls: { id: number; host_id: string; call: Json; reply: Json | null; expires_at: Millis }
  activity: { member_id: string; id: number; kind: ActivityKind; text: string; at: Millis }
}

export type Db = Kysely<Schema>
