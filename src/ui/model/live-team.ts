import pLimit from 'p-limit'
import { type Client, isTemporary } from '../../client/client.ts'
import { pause } from '../../lib/signals.ts'
import { explain, hasCode } from '../../protocol/core/errors.ts'
import type { Message } from '../../protocol/core/records.ts'
import type { HubEvent } from '../../protocol/events.ts'
import type { Output } from '../../protocol/operations.ts'
import { deliveryReader } from './deliveries.ts'
import { type DraftStorage, readDrafts, savedDrafts, withDraft, withReturned } from './drafts.ts'
import { fold } from './fold.ts'
import { History } from './history.ts'
import { allLists, type List } from './lists.ts'
import { coalesced, every, type Live, live, type Query } from './live.ts'
import { withAnswered } from './need-sources.ts'
import type { Answer, Need } from './needs.ts'
import { staleReceipts } from './receipts.ts'
import { type Connection, EMPTY, type Outgoing, type TeamState } from './state.ts'
import { type Readable, Store } from './store.ts'

const TICK_MS = 1000

/**
 * One person's live view of the team, shared by the terminal UI and the web UI.
 *
 * @example
 * const team = new LiveTeam(client)
 * await team.ready
 * await team.history.open('#team')
 * team.subscribe(() => draw(team.snapshot()))
 */
export class LiveTeam implements Readable<TeamState> {
  readonly client: Client
  readonly history: History
  /** Settles when the first load is over: `me` is set, or the connection is refused, or this was closed. */
  readonly ready: Promise<void>
  readonly subscribe: Readable<TeamState>['subscribe']
  readonly snapshot: () => TeamState
  readonly #store: Store<TeamState>
  readonly #closing = new AbortController()
  /** Every request and wait listens to it: more than Node expects of one signal without being told. */
  readonly closed: AbortSignal = this.#closing.signal
  readonly #listeners = new Set<(event: HubEvent | undefined) => void>()
  readonly #track: (messageIds: string[]) => void
  readonly #sends = pLimit(1)

  constructor(client: Client, { drafts }: { drafts?: DraftStorage } = {}) {
    const store = new Store({ ...EMPTY, drafts: readDrafts(drafts) })
    this.client = client
    this.#store = store
    this.subscribe = store.subscribe
    this.snapshot = store.snapshot
    this.#track = deliveryReader(client, store, this.closed)
    this.history = new History({ client, store, signal: this.closed, track: this.#track })
    if (drafts) this.#saveTo(drafts)
    this.ready = this.#start().catch((error) => this.#refused(error))
  }

  close(): void {
    this.#closing.abort()
  }

  /** A query that stays current while anything subscribes to it. Make it once for each view, not for each render. */
  watch<T>(query: Query<T>): Live<T> {
    return live(query, this.client, (listener) => this.#onChange(listener), this.closed)
  }

  /** Tells of each message that is addressed to you from now on. An approval comes as one. */
  onMention(listener: (message: Message) => void): () => void {
    return this.#onChange((event) => {
      if (event?.type !== 'delivery.changed' || event.state !== 'pending') return
      if (event.memberId !== this.snapshot().me?.id) return
      this.client.call('messages.get', { id: event.messageId }, this.closed).then(listener, () => undefined)
    })
  }

  setDraft(address: string, text: string): void {
    this.#store.update((state) => withDraft(state, address, text))
  }

  /**
   * Sends in order and once, however long the hub is away. The caller clears the draft.
   * If the hub refuses the message, its text goes back into the draft and this rejects.
   */
  async send(message: Omit<Outgoing, 'key'>): Promise<Output<'messages.send'>> {
    const outgoing = { ...message, key: crypto.randomUUID() }
    const input = { ...message, idempotencyKey: outgoing.key }
    this.#store.update((state) => ({ ...state, outbox: [...state.outbox, outgoing] }))
    try {
      return await this.#sends(() => this.client.persist('messages.send', input, this.closed))
    } catch (error) {
      this.#store.update((state) => {
        const outbox = state.outbox.filter((one) => one !== outgoing)
        return withReturned({ ...state, outbox }, message.to, message.text)
      })
      throw error
    }
  }

  async answer(need: Need, answer: Answer, words = ''): Promise<void> {
    await answer.give(this.client, words)
    this.#store.update((state) => withAnswered(state, need))
  }

  /** The lists are read after the stream's starting point is fixed, so no change falls between the two. */
  async #start(): Promise<void> {
    const { seq, me, allowed = [] } = await this.client.persist('hub.info', { allowed: true }, this.closed)
    const lists = allLists(me)
    await Promise.all(lists.map((list) => this.#load(list)))
    this.#store.update((state) => ({ ...state, me, allowed, connection: { state: 'live' } }))
    let tick = 0
    const kept = lists.map((list) => ({ list, reload: coalesced(() => this.#load(list), this.closed) }))
    this.#onChange((event) => {
      for (const { list, reload } of kept) if (!event || list.staleOn(event, this.snapshot())) reload()
      this.#track(event ? staleReceipts(this.snapshot(), event) : [])
    })
    const poll = () => {
      tick++
      for (const { list, reload } of kept) if (list.due?.(this.snapshot(), tick)) reload()
    }
    poll()
    void every(TICK_MS, poll, this.closed)
    this.#follow(seq).catch((error) => this.#refused(error))
  }

  /** A list that this member may not read stays empty. */
  async #load(list: List): Promise<void> {
    do {
      try {
        return this.#store.update(await list.load(this.client, this.snapshot(), this.closed))
      } catch (error) {
        if (hasCode(error, 'unauthorized')) this.#refused(error)
        if (!isTemporary(error)) return
      }
    } while (await pause(TICK_MS, this.closed))
  }

  async #follow(after: number): Promise<void> {
    const onInterrupted = () => void this.#reconnect().catch((error) => this.#refused(error))
    for await (const event of this.client.events({ after, signal: this.closed, onInterrupted })) {
      this.#store.update((state) => fold(state, event))
      this.#announce(event)
    }
  }

  /** The stream resumes by itself from where it stopped. This only keeps the state of the connection true. */
  async #reconnect(): Promise<void> {
    if (this.snapshot().connection.state !== 'live') return
    this.#connection({ state: 'reconnecting' })
    await this.client.persist('hub.info', {}, this.closed)
    this.#connection({ state: 'live' })
    this.#announce(undefined)
  }

  #refused(error: unknown): void {
    if (this.closed.aborted) return
    this.#connection({ state: 'refused', error: explain(error) })
    this.close()
  }

  #connection(connection: Connection): void {
    if (!this.closed.aborted) this.#store.update((state) => ({ ...state, connection }))
  }

  #onChange(listener: (event: HubEvent | undefined) => void): () => void {
    this.#listeners.add(listener)
    return () => void this.#listeners.delete(listener)
  }

  #announce(event: HubEvent | undefined): void {
    for (const listener of [...this.#listeners]) listener(event)
  }

  #saveTo(storage: DraftStorage): void {
    let saved = this.snapshot()
    this.subscribe(() => {
      const state = this.snapshot()
      if (state.drafts !== saved.drafts || state.outbox !== saved.outbox) storage.write(savedDrafts(state))
      saved = state
    })
  }
}
