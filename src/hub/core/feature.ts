import { type Compilable, type RawBuilder, sql } from 'kysely'
import { kept } from '../../lib/maps.ts'
import type { Overseers } from '../../protocol/core/agent.ts'
import type { ErrorBody } from '../../protocol/core/errors.ts'
import type { Outcome } from '../../protocol/core/operations/hosts.ts'
import type { Thread } from '../../protocol/core/records.ts'
import type { Claimed } from '../../protocol/hosting.ts'
import type { OperationName, Parsed } from '../../protocol/operations.ts'
import { prepared } from '../../store/prepared.ts'
import type { AgentRow, Db, HostRow, MemberRow, TurnRow } from '../../store/schema.ts'
import type { Erasure } from './erasure.ts'
import type { Asker, Post, Posted, Wake } from './message-types.ts'
import type { Access, Caller, Handlers, Scope, Tx } from './scope.ts'

type Send = Parsed<'messages.send'>

/** What a message does in place of waking anyone. It gives warnings for the sender. */
export type Consume = (tx: Tx) => Promise<string[]>

/** The points on a message's way, in the order in which it passes them. */
interface MessageHooks {
  /** May change what a member has asked to send. */
  beforeSend(scope: Scope, caller: Caller, input: Send): Promise<Send>
  /** May change any message before it is stored, a turn's final text included. */
  beforePost(tx: Tx, post: Post): Promise<Post>
  /** Takes a message as a command. The first feature that does so has it. */
  consume(scope: Scope, post: Post): Promise<Consume | undefined>
  /** Says whom a person's unaddressed message is for. The first suggestion stands. */
  suggestRecipient(scope: Scope, post: Post): Promise<MemberRow | undefined>
  adjustWakes(tx: Tx, post: Post, wakes: Wake[]): Promise<Wake[]>
  /** Gives a reason to hold this one delivery. */
  holdWake(agent: AgentRow, wake: Wake): string | undefined
  /** Acts on what a member has sent, in the transaction that stores it. */
  afterSend(tx: Tx, caller: Caller, input: Send, posted: Posted): Promise<Posted>
  /** Adds to the briefing of claimed deliveries. `opens` says that they are the first of their turn. */
  brief(scope: Scope, agent: MemberRow, claimed: Claimed, opens: boolean): Promise<Claimed>
  /** May name another to get the answer to `ask`, or the news that none will come. */
  redirectAnswer(scope: Scope, asker: Asker, ask: number): Promise<Asker>
  /** Takes on some of the asks that a member will not answer, and gives the rest. */
  passOn(tx: Tx, memberId: string, asks: number[]): Promise<number[]>
  /** Takes the words out of the feature's own rows and events. Gives a sentence for each copy that is out of reach. */
  erase(tx: Tx, erasure: Erasure): Promise<string[]>
}

interface TurnHooks {
  /** The chains whose messages join no other work's turn, since they have a budget of their own. */
  chainsApart(scope: Scope): Promise<number[]>
  turnStarted(tx: Tx, turn: TurnRow): Promise<void>
  // None of the next three is called for a turn that was halted.
  turnCompleted(tx: Tx, agent: MemberRow): Promise<void>
  turnFailed(tx: Tx, agent: MemberRow, turn: TurnRow, error: string): Promise<void>
  /** The turn's messages have gone back to the inbox, and must be held. With no such hook, it is a failure. */
  quotaReached(tx: Tx, agent: MemberRow, turn: TurnRow, refusal: Extract<Outcome, { kind: 'failed' }>): Promise<void>
  /** The member is in no turn now: its turn has ended, or its lease has. */
  afterTurn(tx: Tx, memberId: string): Promise<void>
}

interface MemberHooks {
  /** Throws if an agent of this name cannot be set up so. */
  checkSpec(scope: Scope, name: string, spec: Overseers): Promise<void>
  beforeResume(tx: Tx, agent: MemberRow, by: MemberRow, note?: string): Promise<void>
  /** The places that agents have left for a while, and will go back to. */
  formerPlaces(scope: Scope): Promise<AgentRow[]>
  hostCallFailed(tx: Tx, host: HostRow, callId: string, error: ErrorBody): Promise<void>
  /** Its credentials have been revoked, and whatever else acts or listens for it has to end. */
  lockedOut(tx: Tx, member: MemberRow): Promise<void>
  memberArchived(tx: Tx, member: MemberRow): Promise<void>
  /** Says how a member of this name comes to be, for the error when there is none. */
  hintForName(name: string): string | undefined
}

/** SQL for a query on `members` and `agents`, so that one query tells how a whole team is doing. Each gives words or null. */
interface StatusColumns {
  /** What its turn waits for. */
  waitsFor: RawBuilder<string | null>
  /** Why it was paused. */
  pausedFor: RawBuilder<string | null>
  /** What holds all its deliveries. This becomes their note. */
  heldBy: RawBuilder<string | null>
}

interface Hooks extends MessageHooks, TurnHooks, MemberHooks, StatusColumns {
  describeThreads(scope: Scope, threads: Thread[]): Promise<Thread[]>
  /** If the note is one that `heldBy` gives: how that hold can be ended. */
  hintForHold(note: string): string | undefined
  job: Job
}

/** Something that a hub does besides carrying messages. `Operations` is its table in the protocol. */
export interface Feature<Operations = unknown> extends Partial<Hooks> {
  operations: Pick<Handlers, keyof Operations & OperationName>
}

const listed = new WeakMap<Scope['features'], Map<keyof Hooks, unknown[]>>()

/** What the features have at one point, in the order of their list. */
export function hooks<Point extends keyof Hooks>(
  { features }: Pick<Scope, 'features'>,
  point: Point,
): readonly Hooks[Point][] {
  const list = () => features.map((feature: Partial<Hooks>) => feature[point]).filter((hook) => hook !== undefined)
  const byPoint = kept(listed, features, () => new Map())
  return kept(byPoint, point, list) as Hooks[Point][]
}

/** Has every feature erase its copies, and gives those that remain. */
export async function eraseCopies(tx: Tx, erasure: Erasure): Promise<string[]> {
  const remains: string[] = []
  for (const hook of hooks(tx, 'erase')) remains.push(...(await hook(tx, erasure)))
  return remains
}

/** The first words that a feature's column gives. */
export function statusColumn(scope: Pick<Scope, 'features'>, point: keyof StatusColumns): RawBuilder<string | null> {
  return sql`coalesce(${sql.join([...hooks(scope, point), sql`null`, sql`null`])})`
}

/** `prepared`, for a query that has status columns, and so is built once for each list of features. */
export function preparedWithFeatures<Values extends object, Row>(
  build: (scope: Pick<Scope, 'db' | 'features'>, values: Values) => Compilable<Row>,
): (scope: Scope, values: Values) => Promise<Row[]> {
  const queries = new WeakMap<Scope['features'], (db: Db, values: Values) => Promise<Row[]>>()
  return ({ db, features }, values) =>
    kept(queries, features, () => prepared((on, slots: Values) => build({ db: on, features }, slots)))(db, values)
}

/** A periodic job acts on what has run out of time. It runs every second, so it looks by index. */
export type Job = (access: Access) => Promise<void>

/** A job that writes only if `find` finds something. */
export function whenDue<T>(find: (scope: Scope) => Promise<T[]>, act: (tx: Tx, due: T) => Promise<unknown>): Job {
  return async ({ read, write }) => {
    if ((await find(read())).length === 0) return
    await write(async (tx) => {
      for (const due of await find(tx)) await act(tx, due)
    })
  }
}
