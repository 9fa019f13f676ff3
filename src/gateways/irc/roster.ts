import { kept } from '../../lib/maps.ts'
import { nameKey } from '../../protocol/core/names.ts'
import type { Message } from '../../protocol/core/records.ts'
import type { Connection } from './connection.ts'
import type { Envelope } from './render.ts'

interface Present {
  connections: Set<Connection>
  channels: Set<string>
}

const NOBODY: ReadonlySet<Connection> = new Set()

/** Who is connected here and which channels they are in: an index for fan-out, kept from the hub's events. */
export class Roster {
  mostEver = 0
  readonly #host: string
  readonly #members = new Map<string, Present>()
  readonly #channels = new Map<string, Set<Connection>>()

  /** Where browsers are sent. */
  pageUrl: string | undefined

  constructor(host: string) {
    this.#host = host
  }

  enter(connection: Connection, channels: string[]): void {
    const { id } = connection.me
    const present = kept(this.#members, id, () => ({ connections: new Set<Connection>(), channels: new Set<string>() }))
    present.connections.add(connection)
    this.mostEver = Math.max(this.mostEver, this.headcount)
    for (const channel of [...present.channels, ...channels]) this.joined(id, channel)
  }

  exit(connection: Connection): void {
    const present = this.#members.get(connection.me.id)
    present?.connections.delete(connection)
    for (const channel of present?.channels ?? []) this.#takeOut(channel, connection)
    if (present?.connections.size === 0) this.#members.delete(connection.me.id)
  }

  joined(memberId: string, channel: string): void {
    const present = this.#members.get(memberId)
    if (!present) return
    const key = nameKey(channel)
    const connections = kept(this.#channels, key, () => new Set<Connection>())
    present.channels.add(key)
    for (const connection of present.connections) connections.add(connection)
  }

  left(memberId: string, channel: string): void {
    this.#members.get(memberId)?.channels.delete(nameKey(channel))
    for (const connection of this.of(memberId)) this.#takeOut(nameKey(channel), connection)
  }

  of(memberId: string): ReadonlySet<Connection> {
    return this.#members.get(memberId)?.connections ?? NOBODY
  }

  in(channel: string): ReadonlySet<Connection> {
    return this.#channels.get(nameKey(channel)) ?? NOBODY
  }

  /** The members that an audience names, as far as they are connected. */
  among(audience: string): Connection[] {
    return audience.split(' ').flatMap((memberId) => [...this.of(memberId)])
  }

  inAny(channels: string[]): Set<Connection> {
    return new Set(channels.flatMap((channel) => [...this.in(channel)]))
  }

  get headcount(): number {
    return this.#members.size
  }

  get channelCount(): number {
    return this.#channels.size
  }

  /** The user and real names that a connected member's client gave. */
  introOf(memberId: string): { user: string | undefined; realName: string | undefined } {
    const [connection] = this.of(memberId)
    return { user: connection?.intro.user, realName: connection?.intro.realName }
  }

  source(memberId: string, name: string): string {
    return `${name}!${this.introOf(memberId).user ?? name.slice(0, 10)}@${this.#host}`
  }

  /** From whom and to whom a message appears. A DM's notice seems to come from the peer, to land in the right window. */
  envelope({ author, authorId, channel, dm, kind }: Message, viewer: string): Envelope {
    const source = this.source(authorId, author)
    const { pageUrl } = this
    if (channel) return { source, target: channel, pageUrl }
    const other = (name: string) => dm?.find((one) => one !== name) ?? name
    if (kind === 'notice') return { source: this.source('', other(viewer)), target: viewer, note: `[${author}] ` }
    return { source, target: other(author), pageUrl }
  }

  #takeOut(key: string, connection: Connection): void {
    const connections = this.#channels.get(key)
    connections?.delete(connection)
    if (connections?.size === 0) this.#channels.delete(key)
  }
}

export function allBut(memberId: string, connections: Iterable<Connection>): Connection[] {
  return [...connections].filter(({ me }) => me.id !== memberId)
}
