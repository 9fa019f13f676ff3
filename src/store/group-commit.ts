import { setImmediate as nextTurn } from 'node:timers/promises'
import { isoTime } from '../lib/time.ts'
import { BullpenError } from '../protocol/core/errors.ts'
import type { HubEvent } from '../protocol/events.ts'
import { appendEvents } from './event-log.ts'
import { run } from './prepared.ts'
import type { Db } from './schema.ts'
import type { Commit, LoggedEvent, Transaction } from './store.ts'

export interface Writer {
  /** Whether other hubs may write between our commits. */
  shared: boolean
  now(): number
  /** Lends the connection that one transaction runs on. */
  connect<T>(use: (db: Db) => Promise<T>): Promise<T>
  /** Begins a transaction that excludes every other writer, and gives the last `seq`, which may be known already. */
  begin(db: Db, knownSeq: number | undefined): Promise<number>
  /** Arranges for other hubs to hear, when the transaction commits, that the log has reached `seq`. */
  announce?(db: Db, seq: number): Promise<void>
  /** The error to report when the database itself failed, which ends the whole transaction. */
  asStorageFailure(error: unknown): BullpenError | undefined
}

interface Job {
  work(transaction: Transaction): Promise<unknown>
  resolve(value: unknown): void
  reject(error: unknown): void
}

const MAX_JOBS_PER_COMMIT = 256
/** A write this long after the last commit has no crowd behind it, so it does not wait for company. */
const IDLE_MS = 5

/** Runs the writes that arrive together in one transaction, each under a savepoint, so that they share one sync. */
export class GroupCommit {
  readonly #writer: Writer
  readonly #listeners: ((commit: Commit) => void)[] = []
  readonly #waiting: Job[] = []
  readonly #between: (() => void)[] = []
  readonly #idling = setTimeout(() => {
    this.#isIdle = true
  }, IDLE_MS).unref()
  #isIdle = false
  #draining: Promise<void> | undefined
  #lastSeq: number | undefined
  #closed = false

  constructor(writer: Writer) {
    this.#writer = writer
  }

  write<T>(work: (transaction: Transaction) => Promise<T>): Promise<T> {
    if (this.#closed) return Promise.reject(new BullpenError('unavailable', 'The hub is shutting down.'))
    return new Promise<T>((resolve, reject) => {
      this.#waiting.push({ work, resolve, reject })
      this.#draining ??= this.#drain()
    })
  }

  /** Runs `work`, which must not wait for anything, at a moment when no transaction is open. */
  between<T>(work: () => T): Promise<T> {
    return new Promise<T>((resolve, reject) => {
      this.#between.push(() => {
        try {
          resolve(work())
        } catch (error) {
          reject(error)
        }
      })
      if (!this.#draining) this.#between.shift()?.()
    })
  }

  onCommit(listener: (commit: Commit) => void): void {
    this.#listeners.push(listener)
  }

  async close(): Promise<void> {
    this.#closed = true
    await this.#draining
  }

  async #drain(): Promise<void> {
    while (this.#waiting.length > 0) {
      await (this.#isIdle ? Promise.resolve() : nextTurn())
      const jobs = this.#waiting.splice(0, MAX_JOBS_PER_COMMIT)
      try {
        const { commit, outcomes } = await this.#writer.connect((db) => this.#commit(db, jobs))
        for (const settle of outcomes) settle()
        for (const listener of this.#listeners) listener(commit)
        this.#lastSeq = this.#writer.shared ? undefined : commit.lastSeq
      } catch (error) {
        this.#lastSeq = undefined
        for (const job of jobs) job.reject(this.#writer.asStorageFailure(error) ?? error)
      }
      for (const work of this.#between.splice(0)) work()
      this.#isIdle = false
      this.#idling.refresh()
    }
    this.#draining = undefined
  }

  async #commit(db: Db, jobs: Job[]): Promise<{ commit: Commit; outcomes: (() => void)[] }> {
    // Nobody waits for the answer to a savepoint, which travels with the statement after it.
    const sent: unknown[] = []
    const send = (statement: string) => {
      const answer = Promise.resolve(run(db, statement))
      answer.catch(() => undefined)
      sent.push(answer)
    }
    try {
      const afterSeq = await this.#writer.begin(db, this.#lastSeq)
      const commit: Commit = { afterSeq, lastSeq: afterSeq, events: [] }
      const outcomes: (() => void)[] = []
      // A job that is alone needs no savepoint: if it is refused, the whole transaction goes.
      for (const job of jobs)
        outcomes.push(await (jobs.length > 1 ? this.#attempt(db, job, commit, send) : this.#run(db, job, commit)))
      await Promise.all(sent)
      await appendEvents(db, commit)
      if (commit.lastSeq > afterSeq) await this.#writer.announce?.(db, commit.lastSeq)
      await run(db, 'commit')
      return { commit, outcomes }
    } catch (error) {
      await rollBack(db)
      throw error
    }
  }

  /** Runs one job of several. A refusal is held back like a result: it may rest on earlier work that is not committed yet. */
  async #attempt(db: Db, job: Job, commit: Commit, send: (statement: string) => void): Promise<() => void> {
    send('savepoint job')
    const outcome = await this.#run(db, job, commit).catch(async (error: unknown) => {
      if (this.#writer.asStorageFailure(error)) throw error
      await run(db, 'rollback to savepoint job')
      return () => job.reject(error)
    })
    send('release savepoint job')
    return outcome
  }

  /** Runs a job and, unless it fails, adds its events to the commit. */
  async #run(db: Db, job: Job, commit: Commit): Promise<() => void> {
    const now = this.#writer.now()
    const at = isoTime(now)
    const events: LoggedEvent[] = []
    let lastSeq = commit.lastSeq
    const value = await job.work({
      db,
      now,
      nextSeq: () => ++lastSeq,
      emit: (event, audience, seq = ++lastSeq) => events.push({ event: { seq, at, ...event } as HubEvent, audience }),
    })
    commit.lastSeq = lastSeq
    commit.events = commit.events.concat(events.sort((a, b) => a.event.seq - b.event.seq))
    return () => job.resolve(value)
  }
}

async function rollBack(db: Db): Promise<void> {
  try {
    await run(db, 'rollback')
  } catch {
    // After a full disk SQLite has already rolled back, and says so with a second error.
  }
}
