import pLimit from 'p-limit'
import type { Commit } from '../../hub/core/hub.ts'
import type { Message } from '../../protocol/core/records.ts'
import type { HubEvent } from '../../protocol/events.ts'
import { Broadcast, Bundle } from './broadcast.ts'
import type { Connection } from './connection.ts'
import { relayChange } from './relay-changes.ts'
import { renderMessage } from './render.ts'
import { showFromElsewhere } from './replay.ts'
import type { IrcServer } from './server.ts'

/** Follows the hub's log and shows each committed event to the clients it concerns. Nothing reaches a client otherwise. */
export class Relay {
  readonly #server: IrcServer
  #seq: number
  #waiters: { seq: number; resolve(): void }[] = []
  readonly #queue = pLimit(1)
  #lastMessage: Message | undefined

  constructor(server: IrcServer) {
    this.#server = server
    this.#seq = server.hub.head
  }

  /** Goes on from where it was, so it can be called again after a failure. */
  async follow(signal: AbortSignal): Promise<void> {
    for await (const page of this.#server.hub.commits(this.#seq, signal)) await this.between(() => this.#show(page))
  }

  /** Runs `work` while no event is being shown, and tells it how far the log has been. */
  between<T>(work: (seq: number) => Promise<T>): Promise<T> {
    return this.#queue(() => work(this.#seq))
  }

  /** Resolves once all that is committed by now has been shown. */
  caughtUp(): Promise<void> | undefined {
    const seq = this.#server.hub.head
    return seq <= this.#seq ? undefined : new Promise((resolve) => this.#waiters.push({ seq, resolve }))
  }

  /** Lets go of those who wait, when nothing more will be shown. */
  stop(): void {
    this.#reach(Number.POSITIVE_INFINITY)
  }

  async #show({ events, lastSeq }: Commit): Promise<void> {
    let inChannel: Message[] = []
    for (const { event, audience } of events) {
      if (event.type === 'delivery.changed') {
        this.#showIfElsewhere(event)
        continue
      }
      const message = event.type === 'message.posted' ? event.message : undefined
      if (inChannel.length > 0 && message?.channel !== inChannel[0]?.channel) {
        this.#showInChannel(inChannel)
        inChannel = []
      }
      this.#lastMessage = message ?? this.#lastMessage
      if (message?.channel) inChannel.push(message)
      else if (message) this.#showDm(message, audience)
      else await relayChange(this.#server, event, audience).catch((error: unknown) => this.#server.report(error))
    }
    this.#showInChannel(inChannel)
    if (lastSeq > this.#seq) this.#reach(lastSeq)
  }

  #reach(seq: number): void {
    this.#seq = seq
    const reached = this.#waiters.filter((waiter) => waiter.seq <= seq)
    this.#waiters = this.#waiters.filter((waiter) => waiter.seq > seq)
    for (const { resolve } of reached) resolve()
  }

  #showInChannel(messages: Message[]): void {
    const last = messages.at(-1)
    if (!last?.channel) return
    const bundle = new Bundle(messages.map((message) => this.#broadcast(message, '')))
    for (const connection of this.#server.roster.in(last.channel)) {
      connection.relay(bundle)
      connection.receipts.shown(last.channel, last.id)
    }
    // A member may post where it has not joined, and is still owed its echo.
    const authors = new Set(messages.map(({ authorId }) => authorId))
    for (const authorId of authors) this.#echoOutside(authorId, last.channel, bundle)
  }

  #echoOutside(authorId: string, channel: string, { parts }: Bundle): void {
    const { roster } = this.#server
    const isOutside = (connection: Connection) => !connection.isIdle && !roster.in(channel).has(connection)
    for (const connection of [...roster.of(authorId)].filter(isOutside)) {
      connection.relay(new Bundle(parts.filter(({ origin }) => origin.actorId === authorId)))
    }
  }

  #showDm(message: Message, audience: string): void {
    for (const connection of this.#server.roster.among(audience)) {
      connection.relay(new Bundle([this.#broadcast(message, connection.nick)]))
      connection.receipts.shown(`@${message.dm?.find((name) => name !== connection.nick)}`, message.id)
    }
  }

  /** A mention reaches a member who is not in that channel. A delivery's event comes straight after its message's. */
  #showIfElsewhere({ messageId, memberId, state }: Extract<HubEvent, { type: 'delivery.changed' }>): void {
    const message = this.#lastMessage
    if (state !== 'pending' || message?.id !== messageId || !message.channel) return
    const { roster } = this.#server
    for (const connection of roster.of(memberId)) {
      if (!roster.in(message.channel).has(connection)) connection.later(() => showFromElsewhere(connection, message))
    }
  }

  #broadcast(message: Message, viewer: string): Broadcast {
    const envelope = this.#server.roster.envelope(message, viewer)
    envelope.asBot = this.#server.presence.hasBotMode(message.authorId)
    const origin = { actorId: message.authorId, messageId: message.id, echo: true }
    return new Broadcast((capabilities) => renderMessage(message, envelope, capabilities), origin)
  }
}
