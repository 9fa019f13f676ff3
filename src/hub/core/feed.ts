import { sql } from 'kysely'
import { isoTime } from '../../lib/time.ts'
import { BullpenError } from '../../protocol/core/errors.ts'
import type { HubEvent } from '../../protocol/events.ts'
import { lastSeq, prunedSeq } from '../../store/event-log.ts'
import type { Db, Schema } from '../../store/schema.ts'
import type { Commit, Store } from '../../store/store.ts'
import { loadMessages } from './messages/records.ts'

const EVENTS_PER_PAGE = 200
/** A page ends with the event that takes it past this size. */
const BYTES_PER_PAGE = 512 * 1024
const PAGES_KEPT = 64
/** After these the pages in memory are out of date, since a message is shown as it is now. */
const OUTDATING = new Set<HubEvent['type']>(['member.renamed', 'message.edited', 'message.deleted'])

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
    const outdates = commit.events.some(({ event }) => OUTDATING.has(event.type))
    if (outdates) this.#recent.clear()
    const bytes = commit.events.reduce((sum, { event }) => sum + roughSize(event), 0)
    if (!outdates && commit.lastSeq > commit.afterSeq && bytes <= BYTES_PER_PAGE)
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
    // After the read, so that no pruning can come between the two unnoticed.
    await assertKept(this.#store.db, afterSeq)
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

export async function assertKept(db: Db, afterSeq: number): Promise<void> {
  if (afterSeq >= (await prunedSeq(db))) return
  const hint = 'Read again what you need, then follow from the `seq` that hub.info gives.'
  throw new BullpenError('cursor_expired', `Events after ${afterSeq} have been pruned.`, hint)
}

/** Loads the messages that these rows of the log stand for, and gives a way to make each row its event. */
export async function loadEvents(scope: Pick<Store, 'db'>, rows: Schema['events'][]) {
  const stored = ({ seq, data }: Schema['events']) => (data === null ? { messageSeq: seq } : JSON.parse(data)) as Stored
  const bySeq = new Map(rows.map((row) => [row.seq, stored(row)]))
  const seqs = [...bySeq.values()].flatMap(({ messageSeq }) => messageSeq ?? [])
  const message = await loadMessages(scope, seqs)
  return ({ seq, at, type }: Schema['events']) => {
    const { messageSeq, ...fields } = bySeq.get(seq) ?? {}
    return { seq, at: isoTime(at), type, ...(messageSeq && { message: message(messageSeq) }), ...fields } as HubEvent
  }
}

type Stored = { messageSeq?: number }

const MESSAGE_BYTES = sql<number | null>`(
  select octet_length(text) + coalesce(octet_length(details), 0) + coalesce(octet_length(action), 0)
    + coalesce(octet_length(artifacts), 0)
  from messages where messages.seq = events.seq)`

function roughSize(event: HubEvent): number {
  if (event.type !== 'message.posted') return 0
  const { text, details, action, artifacts } = event.message
  return [text, details, action, ...artifacts].reduce((sum, part) => sum + (part?.length ?? 0), 0)
}
