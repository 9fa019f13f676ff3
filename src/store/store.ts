import type { RawBuilder } from 'kysely'
import type { HubEvent, NewEvent } from '../protocol/events.ts'
import type { Db } from './schema.ts'

export interface LoggedEvent {
  event: HubEvent
  /** Who may see it, in the hub's own notation. */
  audience: string
}

/** One unit of work. It commits whole, with its events, or not at all. */
export interface Transaction {
  db: Db
  now: number
  /** Takes the next number of the log, for use as an id or as the `seq` of an event to come. */
  nextSeq(): number
  emit(event: NewEvent, audience: string, seq?: number): void
}

/** Everything that was committed after `afterSeq`, up to and including `lastSeq`. */
export interface Commit {
  afterSeq: number
  lastSeq: number
  events: LoggedEvent[]
}

export interface SearchIndex {
  add(db: Db, documents: { seq: number; terms: string[] }[]): Promise<void>
  /** It needs the terms that were added. */
  remove(db: Db, document: { seq: number; terms: string[] }): Promise<void>
  /** A table of the `seq` of every document that has all the terms. */
  matching(terms: string[]): RawBuilder<{ seq: number }>
}

export interface Store {
  /** For reading. It sees only what is committed. */
  db: Db
  /** Whether other hubs may be using it too. */
  shared: boolean
  search: SearchIndex
  now(): number
  /** Resolves once the work is on disk. Writers run one at a time, so work may check and then change. */
  write<T>(work: (transaction: Transaction) => Promise<T>): Promise<T>
  /** Another hub's commit comes as an empty one that gives its `lastSeq`, and may not come at all. */
  onCommit(listener: (commit: Commit) => void): void
  /** Clears the files of what has been deleted or overwritten. Gives a sentence for whatever it could not clear. */
  purge(): Promise<string[]>
  close(): Promise<void>
}
