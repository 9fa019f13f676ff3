import type { HubEvent } from '../protocol/events.ts'
import { lastSeq } from '../store/event-log.ts'
import type { Commit, LoggedEvent, Store } from '../store/store.ts'
import { loadMessages } from './messages/records.ts'
import { isoTime } from './scope.ts'

const EVENTS_PER_PAGE = 200

/**
 * Reads the event log from any point on. Readers pull, so a slow one costs no memory: one that keeps up is served
 * from the last commit, and any other from the store.
 */
export class Feed {
  readonly #store: Store
  readonly #waiters = new Set<() => void>()
  #latest: Commit

  static async open(store: Store): Promise<Feed> {
    return new Feed(store, await lastSeq(store.db))
  }

  private constructor(store: Store, head: number) {
    this.#store = store
    this.#latest = { afterSeq: head, lastSeq: head, events: [] }
    store.onCommit((commit) => this.#advance(commit))
  }

  get head(): number {
    return this.#latest.lastSeq
  }

  /** Notices commits that were not pushed to us. */
  async poll(): Promise<void> {
    const head = await lastSeq(this.#store.db)
    this.#advance({ afterSeq: head, lastSeq: head, events: [] })
  }

  /** Resolves once the log has grown past `seq`, or the signal aborts. */
  async grownPast(seq: number, signal: AbortSignal): Promise<void> {
    if (this.head > seq || signal.aborted) return
    await new Promise<void>((resolve) => {
      const wake = () => {
        this.#waiters.delete(wake)
        signal.removeEventListener('abort', wake)
        resolve()
      }
      this.#waiters.add(wake)
      signal.addEventListener('abort', wake)
    })
  }

  /** Every event after `seq`, once and in order, in pages, until the signal aborts. */
  async *pages(seq: number, signal: AbortSignal): AsyncGenerator<LoggedEvent[]> {
    let cursor = seq
    while (!signal.aborted) {
      if (cursor >= this.head) {
        await this.grownPast(cursor, signal)
        continue
      }
      const page = cursor === this.#latest.afterSeq ? this.#latest : await this.#stored(cursor)
      cursor = page.lastSeq
      yield page.events
    }
  }

  #advance(commit: Commit): void {
    if (commit.lastSeq <= this.head) return
    this.#latest = commit
    for (const wake of [...this.#waiters]) wake()
  }

  async #stored(afterSeq: number): Promise<Commit> {
    const { head } = this
    const rows = await this.#store.db
      .selectFrom('events')
      .selectAll()
      .where('seq', '>', afterSeq)
      .where('seq', '<=', head)
      .orderBy('seq')
      .limit(EVENTS_PER_PAGE)
      .execute()
    const posted = rows.filter((row) => row.data === null).map((row) => row.seq)
    const message = await loadMessages(this.#store, posted)
    const events = rows.map(({ seq, at, type, audience, data }) => {
      const fields: object = data === null ? { message: message(seq) } : JSON.parse(data)
      return { event: { seq, at: isoTime(at), type, ...fields } as HubEvent, audience }
    })
    return { afterSeq, lastSeq: rows[EVENTS_PER_PAGE - 1]?.seq ?? head, events }
  }
}
