import { sql } from 'kysely'
import { isoTime } from '../../lib/time.ts'
import type { HubEvent } from '../../protocol/events.ts'
import { lastSeq } from '../../store/event-log.ts'
import type { Schema } from '../../store/schema.ts'
import type { Commit, Store } from '../../store/store.ts'
import { loadMessages } from './messages/records.ts'

const EVENTS_PER_PAGE = 200
/** A page ends with the event that takes it past this size. */
const BYTES_PER_PAGE = 512 * 1024
const PAGES_KEPT = 64

/**
 * Reads the event log from any point on. Readers pull, so a slow one holds one page at most. Those that keep up share
 * the last few pages: a commit costs a hub one read of the store at most, however many readers it has.
 */
export class Feed {
  readonly #store: Store
  readonly #waiters = new Set<() => void>()
  /** By the `seq` that each starts after. */
  readonly #recent = new Map<number, Promise<Commit>>()
  #head: number
  #seesStore = true

  static async open(store: Store): Promise<Feed> {
    return new Feed(store, await lastSeq(store.db))
  }

  private constructor(store: Store, head: number) {
    this.#store = store
    this.#head = head
    store.onCommit((commit) => this.#onCommit(commit))
  }

  get head(): number {
    return this.#head
  }

  get seesStore(): boolean {
    return this.#seesStore
  }

  /** Notices commits that were not pushed to us. */
  async poll(): Promise<void> {
    this.#recent.clear()
    try {
      this.#advance(await lastSeq(this.#store.db))
      this.#seesStore = true
    } catch (error) {
      this.#seesStore = false
      throw error
    }
  }

  /** Resolves once the log has grown past `seq`, or the signal aborts. */
  async grownPast(seq: number, signal: AbortSignal): Promise<void> {
    if (this.#head > seq || signal.aborted) return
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
  async *commits(seq: number, signal: AbortSignal): AsyncGenerator<Commit> {
    let cursor = seq
    while (!signal.aborted) {
      if (cursor >= this.#head) {
        await this.grownPast(cursor, signal)
        continue
      }
      const page = await (this.#recent.get(cursor) ?? this.#keep(cursor, this.#stored(cursor)))
      cursor = page.lastSeq
      yield page
    }
  }

  #onCommit(commit: Commit): void {
    // A message is shown with its author's current name.
    if (commit.events.some(({ event }) => event.type === 'member.renamed')) this.#recent.clear()
    const bytes = commit.events.reduce((sum, { event }) => sum + roughSize(event), 0)
    if (commit.lastSeq > commit.afterSeq && bytes <= BYTES_PER_PAGE)
      void this.#keep(commit.afterSeq, Promise.resolve(commit))
    this.#advance(commit.lastSeq)
  }

  #advance(head: number): void {
    if (head <= this.#head) return
    this.#head = head
    for (const wake of [...this.#waiters]) wake()
  }

  #keep(afterSeq: number, page: Promise<Commit>): Promise<Commit> {
    this.#recent.set(afterSeq, page)
    page.catch(() => this.#recent.delete(afterSeq))
    const [oldest = afterSeq] = this.#recent.keys()
    if (this.#recent.size > PAGES_KEPT) this.#recent.delete(oldest)
    return page
  }

  async #stored(afterSeq: number): Promise<Commit> {
    const head = this.#head
    const found = await this.#store.db
      .selectFrom('events')
      .selectAll()
      .select(MESSAGE_BYTES.as('bytes'))
      .where('seq', '>', afterSeq)
      .where('seq', '<=', head)
      .orderBy('seq')
      .limit(EVENTS_PER_PAGE)
      .execute()
    let bytes = 0
    const overflow = found.findIndex((row) => {
      bytes += row.bytes ?? 0
      return bytes > BYTES_PER_PAGE
    })
    const length = overflow < 0 ? EVENTS_PER_PAGE : overflow + 1
    const rows = found.slice(0, length)
    const eventOf = await loadEvents(this.#store, rows)
    const events = rows.map((row) => ({ event: eventOf(row), audience: row.audience }))
    return { afterSeq, lastSeq: rows[length - 1]?.seq ?? head, events }
  }
}

/** Loads the messages that these rows of the log stand for, and gives a way to make each row its event. */
export async function loadEvents(scope: Pick<Store, 'db'>, rows: Schema['events'][]) {
  const posted = rows.filter((row) => row.data === null).map((row) => row.seq)
  const message = await loadMessages(scope, posted)
  return ({ seq, at, type, data }: Schema['events']) => {
    const fields: object = data === null ? { message: message(seq) } : JSON.parse(data)
    return { seq, at: isoTime(at), type, ...fields } as HubEvent
  }
}

const MESSAGE_BYTES = sql<number | null>`(
  select octet_length(text) + coalesce(octet_length(details), 0) + coalesce(octet_length(action), 0)
    + coalesce(octet_length(artifacts), 0)
  from messages where messages.seq = events.seq)`

function roughSize(event: HubEvent): number {
  if (event.type !== 'message.posted') return 0
  const { text, details, action, artifacts } = event.message
  return [text, details, action, ...artifacts].reduce((sum, part) => sum + (part?.length ?? 0), 0)
}
