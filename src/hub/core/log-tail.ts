import type { HubEvent } from '../../protocol/events.ts'
import type { Commit, LoggedEvent } from '../../store/store.ts'

/** A page ends with the event that takes it past this size. */
export const BYTES_PER_PAGE = 512 * 1024
const BYTES_KEPT = 8 * BYTES_PER_PAGE
/** About what an event takes besides a message's words. */
const BYTES_PER_EVENT = 400

/** The newest events of the log, in memory and with no gap. */
export class LogTail {
  #events: LoggedEvent[] = []
  #bytes = 0
  #afterSeq: number
  #lastSeq: number
  /** Readers who are woken together ask for the same page. */
  #lastPage: Commit | undefined

  constructor(seq: number) {
    this.#afterSeq = seq
    this.#lastSeq = seq
  }

  get lastSeq(): number {
    return this.#lastSeq
  }

  /** Takes what the page has beyond the tail. After a gap the tail starts anew. */
  add({ afterSeq, lastSeq, events }: Commit): void {
    if (lastSeq <= this.#lastSeq) return
    if (afterSeq > this.#lastSeq) this.dropThrough(afterSeq)
    for (const logged of events.filter(({ event }) => event.seq > this.#lastSeq)) {
      this.#events.push(logged)
      this.#bytes += sizeOf(logged.event)
    }
    this.#lastSeq = lastSeq
    this.#lastPage = undefined
    while (this.#bytes > BYTES_KEPT) this.dropThrough(this.#pageAfter(this.#afterSeq).lastSeq)
  }

  dropThrough(seq: number): void {
    if (seq <= this.#afterSeq) return
    for (const { event } of this.#events.splice(0, this.#indexAfter(seq))) this.#bytes -= sizeOf(event)
    this.#afterSeq = seq
    this.#lastSeq = Math.max(this.#lastSeq, seq)
    this.#lastPage = undefined
  }

  /** The next events after `seq`, if they are here. */
  pageAfter(seq: number): Commit | undefined {
    if (seq < this.#afterSeq || seq >= this.#lastSeq) return undefined
    if (this.#lastPage?.afterSeq !== seq) this.#lastPage = this.#pageAfter(seq)
    return this.#lastPage
  }

  #pageAfter(afterSeq: number): Commit {
    const events: LoggedEvent[] = []
    let bytes = 0
    for (const logged of this.#events.slice(this.#indexAfter(afterSeq))) {
      events.push(logged)
      bytes += sizeOf(logged.event)
      if (bytes > BYTES_PER_PAGE) return { afterSeq, lastSeq: logged.event.seq, events }
    }
    return { afterSeq, lastSeq: this.#lastSeq, events }
  }

  #indexAfter(seq: number): number {
    return this.#events.findLastIndex(({ event }) => event.seq <= seq) + 1
  }
}

function sizeOf(event: HubEvent): number {
  if (event.type !== 'message.posted') return BYTES_PER_EVENT
  const { text, details, action, artifacts } = event.message
  return [text, details, action, ...artifacts].reduce((sum, part) => sum + (part?.length ?? 0), BYTES_PER_EVENT)
}
