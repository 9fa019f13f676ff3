import type { Agent } from '../../protocol/core/agent.ts'
import type { Intent } from '../../protocol/core/fields.ts'
import type { Attachment, Channel, Delivery, Member, Message, Thread } from '../../protocol/core/records.ts'
import type { Vitals } from '../../protocol/features/supervision/supervision.ts'
import type { Need } from './needs.ts'
import type { Timeline } from './timeline.ts'

export type Connection =
  | { state: 'connecting' | 'live' | 'reconnecting' }
  /** Trying again would not help: the credential is revoked, say. */
  | { state: 'refused'; error: string }

/** A message on its way to the hub. It leaves the outbox when the hub announces it. */
export interface Outgoing {
  key: string
  to: string
  text: string
  intent?: Intent | undefined
  title?: string | undefined
  replyTo?: string | undefined
  files?: Attachment[] | undefined
  atMs: number
  /** It was waiting when the UI closed, too long ago to be sent unasked. */
  isHeld?: boolean
}

export type ByKey<T> = Readonly<Record<string, T | undefined>>

/** All that a UI shows. An address is `#channel`, `@member` or a thread id. */
export interface TeamState {
  connection: Connection
  /** Set once everything below has been loaded for the first time. */
  me: Member | undefined
  /** The operations that the hub lets you call. */
  allowed: readonly string[]
  members: readonly Member[]
  channels: readonly Channel[]
  /** The newest, and those that have been opened. */
  threads: readonly Thread[]
  /** The addresses of your DMs. */
  dms: readonly string[]
  /** By address. */
  unread: ByKey<number>
  /** What is addressed to you and unread. */
  inbox: readonly Message[]
  timelines: ByKey<Timeline>
  /** Messages that loaded ones reply to, by id. */
  quoted: ByKey<Message>
  drafts: ByKey<string>
  outbox: readonly Outgoing[]
  /** Those of your own latest messages, by message id. */
  deliveries: ByKey<readonly Delivery[]>
  agents: readonly Agent[]
  /** By agent id. */
  vitals: ByKey<Vitals>
  /** Oldest first. */
  needs: readonly Need[]
  /** The latest that were answered from here. A list that was read just before must not bring one back. */
  answered: readonly Need[]
}

export const EMPTY: TeamState = {
  connection: { state: 'connecting' },
  me: undefined,
  allowed: [],
  members: [],
  channels: [],
  threads: [],
  dms: [],
  unread: {},
  inbox: [],
  timelines: {},
  quoted: {},
  drafts: {},
  outbox: [],
  deliveries: {},
  agents: [],
  vitals: {},
  needs: [],
  answered: [],
}

export function isOwner({ me }: TeamState): boolean {
  return me?.role === 'owner'
}

export function without<T>(all: ByKey<T>, key: string): ByKey<T> {
  const { [key]: _, ...rest } = all
  return rest
}
