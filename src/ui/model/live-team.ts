import pLimit from 'p-limit'
import { assertAttachable, upload } from '../../client/attachments.ts'
import { type Client, isTemporary } from '../../client/client.ts'
import { pause } from '../../lib/signals.ts'
import { seqOf } from '../../protocol/core/address.ts'
import { BullpenError, explain, hasCode } from '../../protocol/core/errors.ts'
import type { Message } from '../../protocol/core/records.ts'
import type { HubEvent } from '../../protocol/events.ts'
import type { Input, Output } from '../../protocol/operations.ts'
import { deliveryReader } from './deliveries.ts'
import type { Extras } from './drafts.ts'
import {
  type DraftStorage,
  extrasKey,
  extrasOf,
  restored,
  SENT_UNASKED_MS,
  savedDrafts,
  withDraft,
  withExtras,
  withReturned,
} from './drafts.ts'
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
  /** Where its stream of events begins. */
  #startSeq = 0

  constructor(given: Client, { drafts }: { drafts?: DraftStorage } = {}) {
    const client = given.keyed()
    const store = new Store({ ...EMPTY, ...restored(drafts) })
    this.client = client
    this.#store = store
    this.subscribe = store.subscribe
    this.snapshot = store.snapshot
    this.#track = deliveryReader(client, store, this.closed)
    this.history = new History({ client, store, signal: this.closed, track: this.#track })
    if (drafts) this.#saveTo(drafts)
    this.ready = this.#start().catch((error) => this.#refused(error))
    for (const waiting of this.snapshot().outbox) if (!waiting.isHeld) this.resend(waiting).catch(() => undefined)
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

  setExtras(address: string, changes: Extras): void {
    this.#store.update((state) => withExtras(state, address, changes))
  }

  /** Empties a draft, and gives what it had besides its text. */
  takeDraft(address: string): Extras {
    const extras = extrasOf(this.snapshot(), address)
    this.#store.update((state) => withDraft(withDraft(state, address, ''), extrasKey(address), ''))
    return extras
  }

  /** Uploads files into a draft. If one is over a limit, none goes. */
  async attach(address: string, files: File[]): Promise<void> {
    const attached = () => extrasOf(this.snapshot(), address).files ?? []
    assertAttachable(files, attached().length)
    for (const file of files) {
      const uploaded = await upload(this.client, file.name, file)
      this.setExtras(address, { files: [...attached(), uploaded] })
    }
  }

  /**
   * Sends in order and once, and waits a while for a hub that is away. The caller clears the draft.
   * If the hub refuses the message, it goes back into the draft and this rejects.
   */
  send(message: Omit<Outgoing, 'key' | 'atMs'>): Promise<Output<'messages.send'>> {
    const outgoing = { ...message, key: crypto.randomUUID(), atMs: Date.now() }
    this.#store.update((state) => ({ ...state, outbox: [...state.outbox, outgoing] }))
    return this.resend(outgoing)
  }

  /** Sends one of the outbox. */
  async resend(outgoing: Outgoing): Promise<Output<'messages.send'>> {
    const { key, to, text, intent, title, replyTo, files } = outgoing
    const input = { to, text, intent, title, replyTo, attachments: files?.map(({ id }) => id), idempotencyKey: key }
    const change = (how: (one: Outgoing) => Outgoing[]) =>
      this.#store.update((state) => ({
        ...state,
        outbox: state.outbox.flatMap((one) => (one.key === key ? how(one) : one)),
      }))
    if (outgoing.isHeld) change((one) => [{ ...one, isHeld: false }])
    const untilMs = (outgoing.isHeld ? Date.now() : outgoing.atMs) + SENT_UNASKED_MS
    try {
      const sent = await this.#sends(() => this.#sendBy(untilMs, input))
      // A new message leaves the outbox with its event, so that it does not blink. A repeat has none, and a held one may be a repeat.
      if (outgoing.isHeld || seqOf(sent.id) <= this.#startSeq || this.#startSeq === 0) change(() => [])
      return sent
    } catch (error) {
      // A UI that has closed keeps it for its next start.
      if (this.closed.aborted) throw error
      if (isTemporary(error)) change((one) => [{ ...one, isHeld: true }])
      else this.takeBack(outgoing)
      throw error
    }
  }

  /** It looks at the clock before each attempt, since timers stand still while a laptop sleeps. */
  async #sendBy(untilMs: number, input: Input<'messages.send'>): Promise<Output<'messages.send'>> {
    while (Date.now() <= untilMs) {
      try {
        return await this.client.call('messages.send', input, this.closed)
      } catch (error) {
        if (!isTemporary(error) || !(await pause(TICK_MS, this.closed))) throw error
      }
    }
    throw new BullpenError('unavailable', 'A message has waited for the hub for too long to be sent unasked.')
  }

  /** Moves a message that was not sent from the outbox into its draft. */
  takeBack(outgoing: Outgoing): void {
    this.#store.update((state) => withReturned(state, outgoing))
  }

  async answer(need: Need, answer: Answer, words = ''): Promise<void> {
    await answer.give(this.client, words)
    this.#store.update((state) => withAnswered(state, need))
  }

  /** The lists are read after the stream's starting point is fixed, so no change falls between the two. */
  async #start(): Promise<void> {
    const { seq, me, allowed = [] } = await this.client.persist('hub.info', { allowed: true }, this.closed)
    this.#startSeq = seq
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
    const onExpired = async () => {
      this.#announce(undefined)
      await this.history.reload()
    }
    for await (const event of this.client.events({ after, signal: this.closed, onInterrupted, onExpired })) {
      this.#store.update((state) => fold(state, event))
      this.#announce(event)
      if (event.type === 'message.posted') void this.history.learnQuoted([event.message])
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
