import type { Client } from '../../client/client.ts'
import { seqOf } from '../../protocol/core/address.ts'
import { explain } from '../../protocol/core/errors.ts'
import type { Message } from '../../protocol/core/records.ts'
import { conversationAt, placesOf } from './conversations.ts'
import { withThreads, withTimeline } from './fold.ts'
import { type TeamState, without } from './state.ts'
import type { Store } from './store.ts'
import {
  type Direction,
  following,
  PAGE_MESSAGES,
  type Page,
  settled,
  type Timeline,
  WINDOW_MESSAGES,
  withPage,
} from './timeline.ts'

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
  readonly #openings = new Map<string, symbol>()

  constructor(around: Around) {
    this.#around = around
  }

  /** Shows a conversation at its first unread message, at its end if it has none, or at `around`. It marks nothing as read. */
  async open(address: string, around?: string): Promise<void> {
    const { store } = this.#around
    const { unread, kind } = conversationAt(store.snapshot(), address)
    if (kind === 'thread') void this.#learnThread(address)
    const opening = Symbol(address)
    this.#openings.set(address, opening)
    const firstUnread = unread > 0 ? await this.#firstUnread(address) : undefined
    if (this.#openings.get(address) !== opening) return
    await this.#show(address, around ?? firstUnread)
    if (this.#timeline(address))
      store.update((state) => withTimeline(state, address, (timeline) => ({ ...timeline, firstUnread })))
  }

  toEnd(address: string): Promise<void> {
    return this.#show(address, undefined)
  }

  /** Reads every open conversation again, after events have been missed. */
  async reload(): Promise<void> {
    for (const address of Object.keys(this.#around.store.snapshot().timelines))
      await this.#load(address, 'newest', undefined)
  }

  async #show(address: string, around: string | undefined): Promise<void> {
    const known = this.#timeline(address)
    const isThere = around ? known?.messages.some(({ id }) => id === around) : known && !known.hasNewer
    if (!isThere) await this.#load(address, around ? 'around' : 'newest', around)
  }

  /** A mention that was skipped over may be before the cursor. */
  async #firstUnread(address: string): Promise<string | undefined> {
    const { client, store, signal } = this.#around
    const after = await client
      .call('messages.list', { in: address, unread: true, peek: true, limit: PAGE_MESSAGES }, signal)
      .catch(() => [])
    const { inbox, me } = store.snapshot()
    const mentions = inbox.filter((one) => placesOf(one, me?.name ?? '').includes(address))
    const unread = [...after.filter(({ authorId }) => authorId !== me?.id), ...mentions]
    return unread.sort((a, b) => seqOf(a.id) - seqOf(b.id))[0]?.id
  }

  /** Fetches what these messages reply to, where that is not loaded. */
  async learnQuoted(messages: readonly Message[]): Promise<void> {
    const { client, store, signal } = this.#around
    const { timelines, quoted, me } = store.snapshot()
    const open = messages.filter(
      (one) => one.replyTo && placesOf(one, me?.name ?? '').some((address) => timelines[address]),
    )
    if (open.length === 0) return
    const loaded = new Set(Object.values(timelines).flatMap((timeline) => timeline?.messages.map(({ id }) => id) ?? []))
    for (const id of new Set(
      open.flatMap(({ replyTo }) => (replyTo && !loaded.has(replyTo) && !quoted[replyTo] ? replyTo : [])),
    )) {
      const message = await client.call('messages.get', { id }, signal).catch(() => undefined)
      if (message)
        store.update((state) => ({
          ...state,
          quoted: { ...Object.fromEntries(Object.entries(state.quoted).slice(-WINDOW_MESSAGES)), [id]: message },
        }))
    }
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
    this.#openings.delete(address)
    this.#around.store.update((state) => ({ ...state, timelines: without(state.timelines, address) }))
  }

  /** Says that these messages have been on screen. It costs nothing when that is not news. */
  async markSeen(address: string, ids: readonly string[]): Promise<void> {
    const { client, store, signal } = this.#around
    const read = store.snapshot().inbox.filter(({ id }) => ids.includes(id))
    const last = this.#readThrough(address, ids)
    if (last) this.#marked.set(address, last)
    if (read.length > 0)
      store.update((state) => ({ ...state, inbox: state.inbox.filter((one) => !read.includes(one)) }))
    try {
      if (last) await client.persist('messages.list', { in: address, before: following(last), limit: 1 }, signal)
      for (const { id } of read) await client.persist('messages.ack', { id }, signal)
    } catch {
      this.#marked.delete(address)
    }
  }

  /** Where the cursor goes. It passes the first unread message only if that was seen, or the reader has gone to the end. */
  #readThrough(address: string, ids: readonly string[]): string | undefined {
    const { messages = [], hasNewer, firstUnread } = this.#timeline(address) ?? {}
    const [first, last] = [ids[0], ids.at(-1)]
    const marked = seqOf(this.#marked.get(address) ?? 'm0')
    if (!first || !last || seqOf(last) <= marked) return undefined
    const isAtEnd = !hasNewer && last === messages.at(-1)?.id
    const skips = firstUnread !== undefined && marked < seqOf(firstUnread) && seqOf(first) > seqOf(firstUnread)
    return skips && !isAtEnd ? undefined : last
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
      void this.learnQuoted(page.messages)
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
