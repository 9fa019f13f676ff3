import { randomUUID } from 'node:crypto'
import { setMaxListeners } from 'node:events'
import type { Log } from '../../lib/log.ts'
import { linkedAbort, pause } from '../../lib/signals.ts'
import { BullpenError, hasCode } from '../../protocol/core/errors.ts'
import { type Redeemed, Redemption } from '../../protocol/core/operations/machines.ts'
import { parseInput } from '../../protocol/core/parse.ts'
import type { HubEvent } from '../../protocol/events.ts'
import { type OperationName, type Output, operations, type Parsed } from '../../protocol/operations.ts'
import type { Settings } from '../../protocol/settings.ts'
import type { Commit, Store } from '../../store/store.ts'
import { releaseLapsed } from './agents/leases.ts'
import { assertStillValid, findCaller, unknownCredential } from './credentials.ts'
import { type Feature, hooks } from './feature.ts'
import { assertKept, Feed } from './feed.ts'
import { Followers } from './followers.ts'
import { JobLease } from './job-lease.ts'
import { updateIndex } from './messages/search.ts'
import { addWhatEveryTeamHas, type LocalMember, localCredential } from './operations/first-start.ts'
import { coreHandlers } from './operations/index.ts'
import { redeem } from './operations/invites.ts'
import { stats } from './operations/stats.ts'
import { revocationIn, visibleIn } from './page-views.ts'
import { RequestKeys } from './request-keys.ts'
import type { Access, Call, Caller, Handlers, Scope, Tx } from './scope.ts'

export type { Caller } from './scope.ts'
export type { Commit }

export interface HubOptions {
  store: Store
  settings: Settings
  log: Log
  features: readonly Feature[]
}

const JOB_INTERVAL_MS = 1000

/** The rules of the team over one store, with the features that it was given. */
export class Hub {
  readonly #options: HubOptions
  readonly #handlers: Partial<Handlers>
  readonly #feed: Feed
  readonly #followers: Followers
  readonly #closing = new AbortController()
  readonly #requestKeys = new RequestKeys()
  readonly #access: Access = { startId: randomUUID(), read: () => this.#read(), write: (work) => this.#write(work) }
  readonly #jobLease = new JobLease(this.#access)
  readonly #jobs: Promise<unknown>
  #runsJobs = false
  #drainsUntil = 0

  static async open(options: HubOptions): Promise<Hub> {
    const hub = new Hub(options, await Feed.open(options.store))
    await hub.#write(addWhatEveryTeamHas)
    return hub
  }

  private constructor(options: HubOptions, feed: Feed) {
    this.#options = options
    this.#feed = feed
    this.#followers = new Followers(feed)
    this.#handlers = Object.assign({}, coreHandlers, ...options.features.map((feature) => feature.operations))
    setMaxListeners(0, this.#closing.signal)
    // Apart, so that neither a wait for the write lock nor a long run of indexing holds up the others.
    this.#jobs = Promise.all([
      this.#followers.follow(this.#closing.signal),
      this.#repeat(() => feed.poll()),
      this.#repeat(() => this.#runJobs()),
      this.#repeat(() => this.#index()),
    ])
  }

  /** Whether this hub is the one that runs the periodic jobs. */
  get runsJobs(): boolean {
    return this.#runsJobs
  }

  /** Whether the store answered when it was last polled. */
  get seesStore(): boolean {
    return this.#feed.seesStore
  }

  localCredential(member: LocalMember): Promise<string> {
    return this.#write((tx) => localCredential(tx, member, this.#options.store.shared))
  }

  async authenticate(token: string): Promise<Caller> {
    const caller = await findCaller(this.#options.store.db, token)
    if (!caller) throw unknownCredential()
    return caller
  }

  async call<N extends OperationName>(
    caller: Caller,
    name: N,
    input: unknown,
    signal?: AbortSignal,
    key?: string,
  ): Promise<Output<N>> {
    assertMayCall(caller, name)
    const parsed = parseInput(operations[name].input, input, name) as Parsed<N>
    const handler = this.#handlers[name]
    if (!handler) throw new BullpenError('not_found', `This hub was built without the feature that has ${name}.`)
    try {
      const handle = (call: Call) => handler(call, parsed)
      // A keyed call goes on if its caller drops out, since its repeat waits for it.
      const isKeyed = key !== undefined && operations[name].repeat === 'never'
      const result = isKeyed
        ? this.#requestKeys.run(this.#callBy(caller, undefined), `${name} ${key}`, handle)
        : handle(this.#callBy(caller, signal))
      return ((await result) ?? {}) as Output<N>
    } catch (error) {
      const failure = BullpenError.from(error)
      if (hasCode(failure, 'internal', 'storage_failed'))
        this.#options.log.error({ err: error, name }, 'operation failed')
      throw failure
    }
  }

  /** The events after `seq` (by default, from now on) that the viewer may see. It fails once they are locked out. */
  async *events(viewer: Caller, seq = this.#feed.head, signal?: AbortSignal): AsyncGenerator<HubEvent> {
    for await (const page of this.eventPages(viewer, seq, signal)) yield* page
  }

  /** The same events, as many at a time as are at hand. */
  async *eventPages(viewer: Caller, seq: number, signal?: AbortSignal): AsyncGenerator<readonly HubEvent[]> {
    const link = linkedAbort(this.#closing.signal, signal)
    // A stream that starts ahead of the log would never pass a revocation that comes before its start.
    let startsAhead = seq > this.#feed.head
    try {
      for (let cursor = seq; ; ) {
        cursor = await this.#followers.nextFor(viewer, cursor, link.signal)
        if (link.signal.aborted) return
        if (cursor >= this.#feed.head) continue
        const page = await this.#feed.pageAfter(cursor)
        cursor = page.lastSeq
        if (startsAhead) await assertStillValid(this.#options.store.db, viewer)
        startsAhead = false
        let visible = visibleIn(page, viewer)
        const revokedAt = revocationIn(page, viewer)
        if (revokedAt !== undefined) {
          const before = visible.filter((event) => event.seq < revokedAt)
          if (before.length > 0) yield before
          await assertStillValid(this.#options.store.db, viewer)
          visible = visible.slice(before.length)
        }
        if (visible.length > 0) yield visible
      }
    } finally {
      link.abort()
    }
  }

  /** Refuses a place in the log from which events have been pruned. */
  assertKept(seq: number): Promise<void> {
    return assertKept(this.#options.store.db, seq)
  }

  /** How far the log has grown. */
  get head(): number {
    return this.#feed.head
  }

  /** Every event after `seq` with its audience, for a gateway that relays to many and respects that itself. */
  commits(seq: number, signal: AbortSignal): AsyncGenerator<Commit> {
    return this.#feed.commits(seq, signal)
  }

  /** Opens what a feature offers to a gateway beyond its operations, such as another way to sign in. */
  gatewayApi<Api>(Api: new (access: Access) => Api): Api {
    return new Api(this.#access)
  }

  /** The one thing that needs no credential: exchanging an invite's code for one. */
  redeem(input: unknown): Promise<Redeemed> {
    return redeem(this.#access, parseInput(Redemption, input, 'invites.redeem'))
  }

  stats(): Promise<Output<'hub.stats'>> {
    return stats(this.#read())
  }

  /** Acts on whatever has run out of time, such as leases and approvals. The hub does this by itself every second. */
  async sweep(): Promise<void> {
    for (const job of [releaseLapsed, ...hooks(this.#options, 'job')]) await job(this.#access)
  }

  /** Ends streams and waits. The store stays open for whoever opened it. */
  async close(): Promise<void> {
    this.#closing.abort()
    await this.#jobs
    // If the database is away, the lease lapses instead.
    if (this.#runsJobs && this.#options.store.shared) await this.#jobLease.release().catch(() => undefined)
    this.#runsJobs = false
  }

  async #runJobs(): Promise<void> {
    this.#runsJobs = !this.#options.store.shared || (await this.#jobLease.hold())
    if (!this.#runsJobs) return
    await this.sweep()
  }

  async #index(): Promise<void> {
    if (!this.#runsJobs) return
    // After an import there is a lot to index, and a hub that is stopping must not wait for all of it.
    const read = () => {
      this.#closing.signal.throwIfAborted()
      return this.#read()
    }
    await updateIndex({ ...this.#access, read })
  }

  /** A store that is away or full is reported once, not every second. */
  async #repeat(job: () => Promise<void>): Promise<void> {
    const { log } = this.#options
    let failing = false
    while (await pause(JOB_INTERVAL_MS, this.#closing.signal)) {
      try {
        await job()
        failing = false
      } catch (error) {
        if (this.#closing.signal.aborted) return
        if (!hasCode(error, 'storage_failed', 'unavailable')) log.error({ err: error }, 'a periodic job failed')
        else if (!failing) log.warn({ reason: error.message }, 'a periodic job waits for the store')
        failing = true
      }
    }
  }

  #read(): Scope {
    const { store, features } = this.#options
    return { db: store.db, now: store.now(), search: store.search, settings: this.#settings, features }
  }

  #write<T>(work: (tx: Tx) => Promise<T>): Promise<T> {
    const { store, features } = this.#options
    return store.write((transaction) =>
      work(Object.assign(transaction, { search: store.search, settings: this.#settings, features })),
    )
  }

  get #settings(): Settings {
    const { store, settings } = this.#options
    return store.now() < this.#drainsUntil ? { ...settings, maxConcurrentTurns: 0 } : settings
  }

  #callBy(caller: Caller, signal: AbortSignal | undefined): Call {
    return {
      caller,
      ...this.#access,
      write: (work) =>
        this.#write(async (tx) => {
          // The question goes to the database with the work's first. A refusal waits for the work's end, and undoes it.
          const [valid, done] = [assertStillValid(tx.db, caller), Promise.resolve(tx).then(work)]
          await Promise.allSettled([valid, done])
          return valid.then(() => done)
        }),
      until: (seconds, look) => this.#until(seconds, look, signal),
      purge: () => this.#options.store.purge(),
      drain: (seconds) => {
        this.#drainsUntil = this.#options.store.now() + seconds * 1000
      },
    }
  }

  async #until<T>(seconds: number, look: (scope: Scope) => Promise<T | undefined>, signal?: AbortSignal) {
    const link = linkedAbort(this.#closing.signal, signal)
    const timer = setTimeout(link.abort, seconds * 1000)
    try {
      while (!link.signal.aborted) {
        const { head } = this.#feed
        const result = await look(this.#read())
        if (result !== undefined) return result
        await this.#feed.grownPast(head, link.signal)
      }
      if (this.#closing.signal.aborted) throw new BullpenError('unavailable', 'The hub is shutting down.')
      return undefined
    } finally {
      clearTimeout(timer)
      link.abort()
    }
  }
}

function assertMayCall({ role }: Caller, name: OperationName): void {
  const { callers } = operations[name]
  if (callers.includes(role)) return
  const who = callers.join() === 'owner' ? 'Only an owner can' : `A ${role} cannot`
  throw new BullpenError('forbidden', `${who} call ${name}.`)
}
