import type { Intent, Rights } from '../../protocol/core/fields.ts'
import type { Mention } from '../../protocol/core/mentions.ts'
import type { Attachment, Cause, ThreadState } from '../../protocol/core/records.ts'
import type { GatewayFields } from '../../protocol/gateway-fields.ts'
import type { ChannelRow, MemberRow, MessageRow } from '../../store/schema.ts'
// A message on its way: where it goes, what it says, and whom it wakes.

/** A channel's main line, a thread or a DM. */
export interface Conversation {
  channel: ChannelRow
  thread: number | null
  /** Why the thread takes no posts. It comes with the row that is loaded anyway. */
  lock?: Exclude<ThreadState, 'open'> | undefined
}

/** The columns by which a message, delivery or turn names its conversation. */
export interface Placed {
  channel_id: string
  thread_id: number | null
}

export interface Content {
  text: string
  details?: string | undefined
  action?: string | undefined
  artifacts?: string[] | undefined
}

/** Where a message stands in a chain of wakes. With no `chain` it starts one. */
export interface Lineage {
  hop: number
  chain?: number
  turnId?: number
}

export interface Draft extends Content, Pick<MessageRow, 'kind' | 'intent'> {
  author: MemberRow
  conversation: Conversation
  /** By default it starts a chain, at hop 0. */
  lineage?: Lineage | undefined
  opensThread?: boolean
  replyTo?: number | undefined
  idempotencyKey?: string | undefined
  gatewayFields?: GatewayFields
  /** By default, a notice outside `#alerts` is routine. */
  routine?: boolean
  /** Whoever worded it has masked its secrets, as far as its reader can still judge it. */
  isMasked?: boolean
  files?: Attachment[]
}

export interface Post extends Omit<Draft, 'kind'> {
  mentions: Mention[]
  /** The rights of the turn that sends it. */
  rights: Rights
  /** The messages that it is the answer to, if it is one. */
  answers: number[]
  /** The author of the message that it replies to without answering it. */
  repliesToAuthor?: string | undefined
  /** The ids of uploaded files. */
  attachments?: string[] | undefined
  /** Whether more lines may follow at once. */
  pasted?: boolean | undefined
}

export interface Posted {
  message: MessageRow
  wakes: Wake[]
  warnings: string[]
}

export type Party = Pick<MemberRow, 'id' | 'name' | 'kind' | 'role' | 'archived_at'>

/** What an answer brings back to the asker: the place and rights of the turn that asked. */
export interface Inheritance extends Placed {
  /** For an answer: the directory in which the question was asked. */
  askedIn?: string | null
  rights: Rights
  asks: number[]
}

export interface Asker {
  member: Party
  /** Absent when it did not ask from a turn: a person, or a client with no host. */
  inheritance?: Inheritance | undefined
}

export interface Wake extends Asker {
  cause: Cause
  intent: Intent
  rights: Rights
  /** Whether the message asks something of this member, so that its final text is the answer. */
  asked: boolean
  ignoresHopLimit?: boolean
}
