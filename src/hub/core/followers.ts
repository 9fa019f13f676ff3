import { setImmediate as nextTurn, setTimeout as sleep } from 'node:timers/promises'
import { kept } from '../../lib/maps.ts'
import type { Commit } from '../../store/store.ts'
import { isGroup, type Viewer, wordsFor } from './audience.ts'
import type { Feed } from './feed.ts'

/** Between two such groups the hub takes requests. What they commit reaches the next group in the same write. */
const WOKEN_PER_TURN = 16
/** After a crowd has been written to, so that a busy channel does not spend all of the hub's time on its readers. */
const REST_MS_EACH = 0.1

interface Follower {
  words: string[]
  wake(afterSeq: number): void
}

/**
 * The readers of the log who have seen all of it. Each sleeps until an event is for them, so a DM costs nothing for
 * the others. A crowd is woken a few at a time, so nobody's send waits for all of it.
 */
export class Followers {
  readonly #feed: Feed
  /** By each word of an audience that lets them in. */
  readonly #asleep = new Map<string, Set<Follower>>()
  /** In the order in which they will be woken, with the `seq` after which each reads on. */
  readonly #due = new Map<Follower, number>()
  #seq: number
  #isWaking = false

  constructor(feed: Feed) {
    this.#feed = feed
    this.#seq = feed.head
  }

  /** Reads the log on everyone's behalf, until the signal aborts. */
  async follow(signal: AbortSignal): Promise<void> {
    while (!signal.aborted) {
      try {
        for await (const page of this.#feed.commits(this.#seq, signal)) this.#notice(page)
      } catch {
        // Each of them tries the store for itself, and so learns what is wrong with it.
        for (const word of [...this.#asleep.keys()]) this.#rouse(word)
        this.#seq = this.#feed.head
      }
    }
  }

  /** Waits until the log may hold something for the viewer after `seq`. Gives the `seq` up to which it does not. */
  async nextFor(viewer: Viewer, seq: number, signal: AbortSignal): Promise<number> {
    if (seq < this.#seq || signal.aborted) return seq
    return new Promise((resolve) => {
      const leave = () => follower.wake(seq)
      const follower: Follower = {
        words: wordsFor(viewer),
        wake: (afterSeq) => {
          this.#forget(follower)
          this.#due.delete(follower)
          signal.removeEventListener('abort', leave)
          resolve(Math.max(seq, afterSeq))
        },
      }
      for (const word of follower.words) kept(this.#asleep, word, () => new Set()).add(follower)
      signal.addEventListener('abort', leave)
    })
  }

  #notice({ events, lastSeq }: Commit): void {
    const audiences = new Set(events.map(({ audience }) => audience))
    const words = [...audiences].flatMap((audience) => audience.split(' '))
    // Those who are named, such as the runner of a mentioned agent, do not queue behind a crowd.
    for (const word of words.filter((one) => !isGroup(one))) {
      for (const follower of this.#asleep.get(word) ?? []) follower.wake(this.#due.get(follower) ?? this.#seq)
    }
    for (const word of words.filter(isGroup)) this.#rouse(word)
    this.#seq = lastSeq
  }

  #rouse(word: string): void {
    for (const follower of this.#asleep.get(word) ?? []) {
      this.#forget(follower, follower.words.filter(isGroup))
      if (!this.#due.has(follower)) this.#due.set(follower, this.#seq)
    }
    if (!this.#isWaking) void this.#wakeDue()
  }

  async #wakeDue(): Promise<void> {
    this.#isWaking = true
    while (this.#due.size > 0) {
      const round = [...this.#due.keys()]
      for (const [at, follower] of round.entries()) {
        const afterSeq = this.#due.get(follower)
        if (afterSeq !== undefined) follower.wake(afterSeq)
        if ((at + 1) % WOKEN_PER_TURN === 0) await nextTurn()
      }
      if (round.length > WOKEN_PER_TURN) await sleep(round.length * REST_MS_EACH)
    }
    this.#isWaking = false
  }

  #forget(follower: Follower, words = follower.words): void {
    for (const word of words) {
      const asleep = this.#asleep.get(word)
      if (asleep?.delete(follower) && asleep.size === 0) this.#asleep.delete(word)
    }
  }
}
