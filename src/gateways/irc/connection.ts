import type { Socket } from 'node:net'
import type { Caller } from '../../hub/core/hub.ts'
import type { Input, OperationName, Output } from '../../protocol/operations.ts'
import type { Broadcast, Bundle } from './broadcast.ts'
import { Capabilities } from './capabilities.ts'
import { formatLine, type Line } from './line.ts'
import { type Incoming, Link } from './link.ts'
import { type IrcWords, inIrcWords, NUMERICS, type Numeric, Refusal } from './numerics.ts'
import { Receipts } from './receipts.ts'
import { labelled } from './response.ts'
import type { IrcServer } from './server.ts'

/** What a client has said about itself before it is let in. */
export interface Introduction {
  nick?: string
  user?: string
  realName?: string
  pass?: string
  negotiating?: boolean
  /** The SASL response so far, while an exchange is open. */
  sasl?: string | undefined
  signedIn?: Caller
}

export interface OpenBatch {
  opening: Line
  lines: Line[]
  bytes: number
  /** A batch that has been refused is passed over until it ends. */
  refused: boolean
  /** Why, where that has to wait for the end: a labelled batch gets one response. */
  failure?: Error
}

const MOST_HELD = 50_000

/**
 * One client. It does one thing at a time: while it is busy with a command, what is relayed to it is held back, so that
 * its own doings can be told apart, labelled and put in order with the command's replies.
 */
export class Connection {
  readonly server: IrcServer
  readonly link: Link
  readonly intro: Introduction = {}
  readonly receipts = new Receipts(this)
  readonly openedAt = Date.now()
  readonly input: Incoming[] = []
  /** Channels that it has been shown in reply to its own JOIN, ahead of the relay's turn to do so. */
  readonly justJoined = new Set<string>()
  /** The read marker that it was last told for each conversation. */
  readonly markers = new Map<string, string | null>()
  capabilities = new Capabilities()
  /** Set once it is registered. */
  member: Caller | undefined
  batch: OpenBatch | undefined
  invisible = false
  /** A label that a script gives itself while it is connected. The hub still treats it as the member that it is. */
  botMode = false
  pingedAt = 0
  readonly #jobs: (() => Promise<void>)[] = []
  #held: Broadcast[] = []
  #reply: { label: string; lines: Line[] } | undefined
  #busy = false
  #ending: { reason: string; orderly: boolean } | undefined
  #gone = false

  constructor(server: IrcServer, socket: Socket) {
    this.server = server
    this.link = new Link(socket, server.settings, {
      onLines: (lines) => {
        for (const line of lines) this.input.push(line)
        void this.#work()
        return this.input.length
      },
      onClose: (reason, orderly) => this.end(reason, orderly),
    })
  }

  get nick(): string {
    return this.member?.name ?? this.intro.nick ?? '*'
  }

  get me(): Caller {
    if (!this.member) throw new Refusal('NOTREGISTERED', 'You have not registered')
    return this.member
  }

  call<N extends OperationName>(name: N, input: Input<N>, words?: IrcWords): Promise<Output<N>> {
    const result = this.server.hub.call(this.me, name, input)
    return words ? inIrcWords(result, words) : result
  }

  /** Makes a change, and shows the client what is relayed of it as part of its reply. */
  async change<N extends OperationName>(name: N, input: Input<N>, words?: IrcWords): Promise<Output<N>> {
    const result = await this.call(name, input, words)
    await this.showOwnDoings()
    return result
  }

  send(lines: Line[]): void {
    if (this.#reply) this.#reply.lines = this.#reply.lines.concat(lines)
    else this.link.write(Buffer.from(lines.map(formatLine).join('')))
  }

  /** Sends a long reply `perWrite` items at a time, no faster than the client reads. */
  async sendPaced<T>(items: T[], perWrite: number, linesOf: (some: T[]) => Line[]): Promise<void> {
    for (let from = 0; from < items.length && !this.link.closed; from += perWrite) {
      this.send(linesOf(items.slice(from, from + perWrite)))
      await this.link.drained()
    }
  }

  /** Shows the client its own JOIN. */
  sayJoined(channel: string): void {
    this.send([{ source: this.server.roster.source(this.me.id, this.nick), command: 'JOIN', params: [channel] }])
  }

  /** Sends a line from the server. */
  say(command: string, ...params: string[]): void {
    this.send([{ source: this.server.name, command, params }])
  }

  numeric(name: Numeric, ...params: string[]): void {
    this.say(NUMERICS[name], this.nick, ...params)
  }

  relay({ whole, parts }: Bundle): void {
    if (!this.#busy) this.link.write(whole.bytes(this.capabilities))
    else if (this.#held.push(...parts) > MOST_HELD) this.link.close('SendQ exceeded: you stopped reading')
  }

  /** Runs something as if it were the client's next command. */
  later(job: () => Promise<void>): void {
    this.#jobs.push(job)
    void this.#work()
  }

  /** Sends whatever `respond` says as the one response to a label, if there is one. */
  async labelling(label: string | undefined, respond: () => Promise<void>): Promise<void> {
    const wanted = label && this.capabilities.has('labeled-response') && this.capabilities.has('batch')
    const reply = wanted ? { label, lines: [] } : undefined
    this.#reply = reply
    await respond()
    this.#reply = undefined
    if (reply) this.send(labelled(this.server.name, reply.label, reply.lines))
  }

  /**
   * Waits until what this client has just done has been relayed, and shows it that as part of its reply.
   * Its messages are known by their ids: the same member may be sending from elsewhere.
   */
  async showOwnDoings(messageIds: ReadonlySet<string> = new Set()): Promise<void> {
    await this.server.relay.caughtUp()
    const isOwn = ({ origin }: Broadcast) =>
      origin.messageId ? messageIds.has(origin.messageId) : origin.actorId === this.me.id
    const echoes = this.capabilities.has('echo-message')
    for (const held of this.#held.splice(0)) {
      if (isOwn(held)) this.send(held.origin.echo && !echoes ? [] : held.lines(this.capabilities))
      // A labelled reply goes out at the end, and nothing that came after its first line may overtake it.
      else if (this.#reply?.lines.length) this.#held.push(held)
      else this.link.write(held.bytes(this.capabilities))
    }
  }

  get isIdle(): boolean {
    return !this.#busy
  }

  /** Unless we dropped the client, lines that had already arrived are still handled. */
  end(reason: string, orderly: boolean): void {
    if (this.#ending) return
    this.#ending = { reason, orderly }
    if (orderly) this.receipts.confirmAll()
    else if (this.link.dropped) this.input.length = 0
    void this.#work()
  }

  async #work(): Promise<void> {
    if (this.#busy || this.#gone) return
    this.#busy = true
    while (this.#jobs.length > 0 || this.input.length > 0) {
      await this.server.guarded(this, this.#jobs.shift() ?? (() => this.server.handleNext(this)))
      for (const held of this.#held.splice(0)) this.link.write(held.bytes(this.capabilities))
    }
    this.#busy = false
    if (!this.#ending) return
    this.#gone = true
    this.link.close(this.#ending.reason)
    await this.server.remove(this, this.#ending.reason)
  }
}
