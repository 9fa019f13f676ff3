import { sql } from 'kysely'
import { kept } from '../../lib/maps.ts'
import { isoTime } from '../../lib/time.ts'
import { BullpenError } from '../../protocol/core/errors.ts'
import type { HubEvent } from '../../protocol/events.ts'
import { lastSeq, prunedSeq } from '../../store/event-log.ts'
import type { Db, Schema } from '../../store/schema.ts'
import type { Commit, Store } from '../../store/store.ts'
import { BYTES_PER_PAGE, LogTail } from './log-tail.ts'
import { loadMessages } from './messages/records.ts'

const EVENTS_PER_PAGE = 200
/** After these the events in memory are out of date, since a message is shown as it is now. */
const OUTDATING = new Set<HubEvent['type']>(['member.renamed', 'message.edited', 'message.deleted'])

/**
 * Reads the event log from any point on. Readers pull, so a slow one holds one page at most. Those that keep up share
 * its tail: a commit costs a hub one read of the store at most, however many readers it has.
 */
export class Feed {
  readonly #store: Store
  readonly #waiters = new Set<() => void>()
  readonly #tail: LogTail
  /** The reads that are under way, by the `seq` that each starts after. */
  readonly #loading = new Map<number, Promise<Commit>>()
  #headAtLastPoll: number
  #head: number
  #seesStore = true

  static async open(store: Store): Promise<Feed> {
    return new Feed(store, await lastSeq(store.db))
  }

  private constructor(store: Store, head: number) {
    this.#store = store
    this.#head = head
    this.#headAtLastPoll = head
    this.#tail = new LogTail(head)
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
    // A quiet hub keeps nothing in memory.
    if (this.#head === this.#headAtLastPoll) this.#tail.dropThrough(this.#head)
    this.#headAtLastPoll = this.#head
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
      const page = await this.pageAfter(cursor)
      cursor = page.lastSeq
      yield page
    }
  }

  /** The next events after `seq`, which must be short of the head. */
  async pageAfter(seq: number): Promise<Commit> {
    return this.#tail.pageAfter(seq) ?? kept(this.#loading, seq, () => this.#load(seq))
  }

  #onCommit(commit: Commit): void {
    if (outdates(commit)) {
      this.#tail.dropThrough(commit.lastSeq)
      this.#loading.clear()
    } else if (commit.afterSeq === this.#tail.lastSeq) this.#tail.add(commit)
    this.#advance(commit.lastSeq)
  }

  #advance(head: number): void {
    if (head <= this.#head) return
    this.#head = head
    for (const wake of [...this.#waiters]) wake()
  }

  async #load(afterSeq: number): Promise<Commit> {
    const page = await this.#stored(afterSeq).finally(() => this.#loading.delete(afterSeq))
    // It may be another hub's edit.
    if (page.lastSeq > this.#tail.lastSeq && outdates(page)) this.#tail.dropThrough(this.#tail.lastSeq)
    this.#tail.add(page)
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

function outdates({ events }: Commit): boolean {
  return events.some(({ event }) => OUTDATING.has(event.type))
}
