import type { OperationName, Output, Parsed } from '../../protocol/operations.ts'
import type { Settings } from '../../protocol/settings.ts'
import type { Db, MemberRow } from '../../store/schema.ts'
import type { SearchIndex, Store, Transaction } from '../../store/store.ts'
import type { Feature } from './feature.ts'

/** What a rule needs in order to look at the record. */
export interface Scope {
  db: Db
  now: number
  settings: Settings
  search: SearchIndex
  features: readonly Feature[]
}

/** What a rule needs in order to change it. */
export type Tx = Scope & Transaction

export interface Caller extends MemberRow {
  credentialHash: string
  /** Whether it called with the credential that a host's lease minted, rather than the member's own. */
  viaSession: boolean
  /** Set when a schedule of the member's acts for them. */
  viaSchedule?: true
}

/** A hub's way to its record. */
export interface Access {
  /** Random, and new each time that a hub starts. */
  startId: string
  read(): Scope
  write<T>(work: (tx: Tx) => Promise<T>): Promise<T>
}

/** One call of an operation. Each write checks the caller's credential again, so that a revoked one changes nothing. */
export interface Call extends Access {
  caller: Caller
  /** Looks again after every commit until `look` finds something. Gives undefined when time is up. */
  until<T>(seconds: number, look: (scope: Scope) => Promise<T | undefined>): Promise<T | undefined>
  /** For this long, this hub has no room for another turn. */
  drain(seconds: number): void
  purge: Store['purge']
}

/** A handler returns nothing if its operation's answer is the empty `Done`. */
type Result<O> = [O] extends [Record<string, never>] ? Promise<void> : Promise<O>

export type Handlers = { [N in OperationName]: (call: Call, input: Parsed<N>) => Result<Output<N>> }

export type Rule<S extends Scope, I, O> = (scope: S, caller: Caller, input: I) => Promise<O>

export function reads<I, O>(rule: Rule<Scope, I, O>) {
  return (call: Call, input: I) => rule(call.read(), call.caller, input)
}

export function writes<I, O>(rule: Rule<Tx, I, O>) {
  return (call: Call, input: I) => call.write((tx) => rule(tx, call.caller, input))
}
