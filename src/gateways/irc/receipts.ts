import type { Connection } from './connection.ts'

/** Gathers a burst of messages into one round trip and one write to the store. */
const CONFIRM_AFTER_MS = 2000

/**
 * Moves a member's cursors for a client that cannot say what was read. Shown counts as read, but only once the client has
 * answered a later PING or closed in good order: what went into a dead connection is replayed next time.
 */
export class Receipts {
  readonly #connection: Connection
  #shown = new Map<string, string>()
  #shownSince = 0
  #asked: { token: string; shown: Map<string, string> } | undefined
  /** Set while a replay is unfinished, when a later message proves nothing about earlier ones. */
  replaying = false
  /** A QUIT that was sent before the welcome ended, as a script's is, proves nothing about the replay. */
  readsAtWelcome = 0

  constructor(connection: Connection) {
    this.#connection = connection
  }

  shown(address: string, messageId: string): void {
    const { member, capabilities } = this.#connection
    const marksItself = capabilities.has('draft/read-marker') && address !== messageId
    if (member?.role === 'guest' || marksItself) return
    if (this.#shown.size === 0) this.#shownSince = Date.now()
    this.#shown.set(address, messageId)
  }

  /** Live messages that came during the replay are later, and may have been noted already. */
  shownInReplay(address: string, messageId: string): void {
    if (!this.#shown.has(address)) this.shown(address, messageId)
  }

  /** For a message shown without its conversation, so that reading it says nothing of the rest. */
  shownAlone(messageId: string): void {
    this.shown(messageId, messageId)
  }

  askIfDue(): void {
    const isDue = this.#shown.size > 0 && Date.now() - this.#shownSince >= CONFIRM_AFTER_MS
    if (!isDue || this.#asked || !this.#connection.isIdle) return
    this.#asked = { token: `read-${this.#shownSince}`, shown: this.#shown }
    this.#shown = new Map()
    this.#connection.send([{ command: 'PING', params: [this.#asked.token] }])
  }

  async onPong(params: string[]): Promise<void> {
    const asked = this.#asked
    if (!asked || !params.includes(asked.token)) return
    this.#asked = undefined
    await this.#mark(asked.shown)
  }

  confirmAll(): void {
    if (this.replaying) return
    const shown = new Map([...(this.#asked?.shown ?? []), ...this.#shown])
    if (shown.size > 0) this.#connection.later(() => this.#mark(shown))
  }

  async #mark(shown: Map<string, string>): Promise<void> {
    // A name can have gone since. Failing to mark costs no more than a second showing.
    const connection = this.#connection
    const mark = ([address, id]: [string, string]) =>
      address === id
        ? connection.call('messages.ack', { id })
        : connection.call('conversations.mark', { in: address, through: id })
    await Promise.allSettled([...shown].map(mark))
  }
}
