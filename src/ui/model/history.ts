import type { Client } from '../../client/client.ts'
import { seqOf } from '../../protocol/core/address.ts'
import { explain } from '../../protocol/core/errors.ts'
import { conversationAt, placesOf } from './conversations.ts'
import { withThreads, withTimeline } from './fold.ts'
import { type TeamState, without } from './state.ts'
import type { Store } from './store.ts'
import { type Direction, following, PAGE_MESSAGES, type Page, settled, type Timeline, withPage } from './timeline.ts'

const RECEIPTS_PER_PAGE = 10

interface Around {
  client: Client
  store: Store<TeamState>
  signal: AbortSignal
  track(messageIds: string[]): void
}

/** Pages through conversations. A failure to load ends up in the timeline's `error`. */
export class History {
  readonly #around: Around
  /** By address: the load that counts, and the message that was last marked as read. */
  readonly #loads = new Map<string, symbol>()
  readonly #marked = new Map<string, string>()

  constructor(around: Around) {
    this.#around = around
  }

  /** Shows the end of a conversation or, with `around`, that message. It marks nothing as read. */
  async open(address: string, around?: string): Promise<void> {
    const { store } = this.#around
    const { unread, kind } = conversationAt(store.snapshot(), address)
    const known = this.#timeline(address)
    const isThere = around ? known?.messages.some(({ id }) => id === around) : known && !known.hasNewer
    if (kind === 'thread') void this.#learnThread(address)
    if (!isThere) await this.#load(address, around ? 'around' : 'newest', around)
    if (!this.#timeline(address)) return
    store.update((state) =>
      withTimeline(state, address, (timeline) => {
        const others = timeline.messages.filter(({ authorId }) => authorId !== state.me?.id)
        return { ...timeline, firstUnread: unread > 0 && !timeline.hasNewer ? others.at(-unread)?.id : undefined }
      }),
    )
  }

  async older(address: string): Promise<void> {
    const timeline = this.#timeline(address)
    if (timeline?.hasOlder && !timeline.loading) await this.#load(address, 'older', timeline.messages[0]?.id)
  }

  async newer(address: string): Promise<void> {
    const timeline = this.#timeline(address)
    const last = timeline?.messages.at(-1)
    if (last && timeline?.hasNewer && !timeline.loading) await this.#load(address, 'newer', last.id)
  }

  /** Forgets what was loaded, which also takes a thread off the list of conversations. */
  close(address: string): void {
    this.#loads.delete(address)
    this.#around.store.update((state) => ({ ...state, timelines: without(state.timelines, address) }))
  }

  /** Says that you have read as far as the window goes. It costs nothing when that is not news. */
  async markRead(address: string): Promise<void> {
    const { client, store, signal } = this.#around
    const { inbox, me } = store.snapshot()
    const last = this.#timeline(address)?.messages.at(-1)
    if (!last || !me) return
    const read = inbox.filter((one) => seqOf(one.id) <= seqOf(last.id) && placesOf(one, me.name).includes(address))
    if (read.length === 0 && this.#marked.get(address) === last.id) return
    this.#marked.set(address, last.id)
    if (read.length > 0)
      store.update((state) => ({ ...state, inbox: state.inbox.filter((one) => !read.includes(one)) }))
    try {
      await client.persist('messages.list', { in: address, before: following(last.id), limit: 1 }, signal)
      for (const { id } of read) await client.persist('messages.ack', { id }, signal)
    } catch {
      this.#marked.delete(address)
    }
  }

  #timeline(address: string): Timeline | undefined {
    return this.#around.store.snapshot().timelines[address]
  }

  async #load(address: string, direction: Direction, from: string | undefined): Promise<void> {
    const { store, track } = this.#around
    const load = Symbol(direction)
    const change = (how: (timeline: Timeline) => Timeline) => {
      if (this.#loads.get(address) === load) store.update((state) => withTimeline(state, address, how))
    }
    this.#loads.set(address, load)
    change((timeline) => ({ ...timeline, loading: direction }))
    try {
      const page = await this.#page(address, direction, from)
      change((timeline) => withPage(timeline, page))
      const mine = page.messages.filter(({ authorId }) => authorId === store.snapshot().me?.id)
      track(mine.slice(-RECEIPTS_PER_PAGE).map(({ id }) => id))
    } catch (error) {
      change((timeline) => settled(timeline, explain(error)))
    }
  }

  async #page(address: string, direction: Direction, from: string | undefined): Promise<Page> {
    const { client, signal } = this.#around
    const list = (bound: { before?: string | undefined; after?: string | undefined }) =>
      client.persist('messages.list', { in: address, peek: true, limit: PAGE_MESSAGES, ...bound }, signal)
    const isFull = (messages: unknown[]) => messages.length === PAGE_MESSAGES
    if (direction === 'around' && from) {
      const [older, newer] = await Promise.all([list({ before: following(from) }), list({ after: from })])
      return { direction, messages: [...older, ...newer], hasOlder: isFull(older), hasNewer: isFull(newer) }
    }
    const messages = await list(direction === 'newer' ? { after: from } : { before: from })
    if (direction === 'newer') return { direction, messages, hasNewer: isFull(messages) }
    return { direction, messages, hasOlder: isFull(messages), ...(direction === 'newest' && { hasNewer: false }) }
  }

  /** Only the newest threads are listed at the start. */
  async #learnThread(id: string): Promise<void> {
    const { client, store, signal } = this.#around
    if (store.snapshot().threads.some((thread) => thread.id === id)) return
    const found = await client.call('threads.list', { before: following(id), limit: 1 }, signal).catch(() => [])
    store.update((state) => withThreads(state, found))
  }
}
