import pLimit from 'p-limit'
import type { Page } from '../../hub/hub.ts'
import type { Message } from '../../protocol/core/records.ts'
import type { HubEvent } from '../../protocol/events.ts'
import { Broadcast, Run } from './broadcast.ts'
import type { Connection } from './connection.ts'
import type { Gateway } from './gateway.ts'
import { relayChange } from './relay-changes.ts'
import { renderMessage } from './render.ts'
import { showFromElsewhere } from './replay.ts'

/** Follows the hub's log and shows each committed event to the clients it concerns. Nothing reaches a client otherwise. */
export class Relay {
  readonly #gateway: Gateway
  #seq: number
  #waiters: { seq: number; resolve(): void }[] = []
  readonly #queue = pLimit(1)
  #lastMessage: Message | undefined

  constructor(gateway: Gateway) {
    this.#gateway = gateway
    this.#seq = gateway.hub.door.head
  }

  /** Goes on from where it was, so it can be called again after a failure. */
  async follow(signal: AbortSignal): Promise<void> {
    for await (const page of this.#gateway.hub.door.pages(this.#seq, signal)) await this.between(() => this.#show(page))
  }

  /** Shows messages as soon as they are committed if nothing is ahead of them, sooner than `follow` comes to them. */
  readonly hurry = (page: Page): void => {
    const isNext = page.afterSeq === this.#seq && this.#queue.activeCount + this.#queue.pendingCount === 0
    // Showing messages waits for nothing, so it is over before anything else can begin.
    if (isNext && page.events.every(({ event }) => event.type === 'message.posted'))
      this.#show(page).catch((error: unknown) => this.#gateway.report(error))
  }

  /** Runs `work` while no event is being shown, and tells it how far the log has been. */
  between<T>(work: (seq: number) => Promise<T>): Promise<T> {
    return this.#queue(() => work(this.#seq))
  }

  /** Resolves once all that is committed by now has been shown. */
  caughtUp(): Promise<void> | undefined {
    const seq = this.#gateway.hub.door.head
    return seq <= this.#seq ? undefined : new Promise((resolve) => this.#waiters.push({ seq, resolve }))
  }

  /** Lets go of those who wait, when nothing more will be shown. */
  stop(): void {
    this.#reach(Number.POSITIVE_INFINITY)
  }

  async #show({ events, lastSeq }: Page): Promise<void> {
    let run: Message[] = []
    for (const { event, audience } of events) {
      if (event.seq <= this.#seq) continue
      if (event.type === 'delivery.changed') {
        this.#showIfElsewhere(event)
        continue
      }
      const message = event.type === 'message.posted' ? event.message : undefined
      if (run.length > 0 && message?.channel !== run[0]?.channel) {
        this.#showInChannel(run)
        run = []
      }
      this.#lastMessage = message ?? this.#lastMessage
      if (message?.channel) run.push(message)
      else if (message) this.#showDm(message, audience)
      else await relayChange(this.#gateway, event, audience).catch((error: unknown) => this.#gateway.report(error))
    }
    this.#showInChannel(run, true)
    if (lastSeq > this.#seq) this.#reach(lastSeq)
  }

  #reach(seq: number): void {
    this.#seq = seq
    const reached = this.#waiters.filter((waiter) => waiter.seq <= seq)
    this.#waiters = this.#waiters.filter((waiter) => waiter.seq > seq)
    for (const { resolve } of reached) resolve()
  }

  /** Nothing follows the last run of a page, so each client is written to at once, not after all have been given it. */
  #showInChannel(messages: Message[], endsPage = false): void {
    const last = messages.at(-1)
    if (!last?.channel) return
    const run = new Run(messages.map((message) => this.#broadcast(message, '')))
    const present = [...this.#gateway.room.in(last.channel)]
    for (const connection of present) connection.relay(run, endsPage)
    for (const connection of present) connection.receipts.shown(last.channel, last.id)
    // A member may post where it has not joined, and is still owed its echo.
    const authors = new Set(messages.map(({ authorId }) => authorId))
    for (const authorId of authors) this.#echoOutside(authorId, last.channel, run)
  }

  #echoOutside(authorId: string, channel: string, { parts }: Run): void {
    const { room } = this.#gateway
    const isOutside = (connection: Connection) => !connection.isIdle && !room.in(channel).has(connection)
    for (const connection of [...room.of(authorId)].filter(isOutside)) {
      connection.relay(new Run(parts.filter(({ origin }) => origin.actorId === authorId)))
    }
  }

  #showDm(message: Message, audience: string): void {
    for (const connection of this.#gateway.room.among(audience)) {
      connection.relay(new Run([this.#broadcast(message, connection.nick)]))
      connection.receipts.shown(`@${message.dm?.find((name) => name !== connection.nick)}`, message.id)
    }
  }

  /** A mention reaches a member who is not in that channel. A delivery's event comes straight after its message's. */
  #showIfElsewhere({ messageId, memberId, state }: Extract<HubEvent, { type: 'delivery.changed' }>): void {
    const message = this.#lastMessage
    if (state !== 'pending' || message?.id !== messageId || !message.channel) return
    const { room } = this.#gateway
    for (const connection of room.of(memberId)) {
      if (!room.in(message.channel).has(connection)) connection.later(() => showFromElsewhere(connection, message))
    }
  }

  #broadcast(message: Message, viewer: string): Broadcast {
    const envelope = this.#gateway.room.envelope(message, viewer)
    envelope.asBot = this.#gateway.presence.hasBotMode(message.authorId)
    const origin = { actorId: message.authorId, messageId: message.id, echo: true }
    return new Broadcast((capabilities) => renderMessage(message, envelope, capabilities), origin)
  }
}
