import type { Profile } from '../../protocol/features/presence/index.ts'
import type { Connection } from './connection.ts'
import { printable } from './markup.ts'
import { tell } from './relay-changes.ts'
import { allBut } from './roster.ts'
import type { IrcServer } from './server.ts'

type Someone = Pick<Profile, 'id' | 'kind'>

/** How members appear: as bots, as invisible, and to clients with away-notify as away, which for an agent is any status but idle. */
export class Presence {
  readonly #server: IrcServer
  /** The away text last announced for each member, so that only changes are. */
  readonly #announced = new Map<string, string | null>()

  constructor(server: IrcServer) {
    this.#server = server
  }

  hasBotMode(memberId: string): boolean {
    for (const connection of this.#server.roster.of(memberId)) if (connection.botMode) return true
    return false
  }

  isBot({ id, kind }: Someone): boolean {
    return kind !== 'human' || this.hasBotMode(id)
  }

  /** A person is visible through any client that has not set +i. Agents and services need no client. */
  isInvisible({ id, kind }: Someone): boolean {
    return kind === 'human' && [...this.#server.roster.of(id)].every(({ invisible }) => invisible)
  }

  async onChange(memberId: string): Promise<void> {
    const profile = await this.#profile(memberId)
    if (!profile || profile.away === this.#announced.get(memberId)) return
    if (profile.role !== 'guest') this.#announced.set(memberId, profile.away)
    this.#announce(profile, this.#server.roster.inAny(profile.channels))
  }

  async onJoin(memberId: string, channel: string): Promise<void> {
    const profile = await this.#profile(memberId)
    if (profile?.away) this.#announce(profile, this.#server.roster.in(channel))
  }

  /** Costs nothing while nobody listens. What was announced is then forgotten, as it goes stale. */
  async #profile(memberId: string): Promise<Profile | undefined> {
    const listener = [...this.#server.connections].find(
      ({ member, capabilities }) => member && capabilities.has('away-notify'),
    )
    if (listener) return (await listener.call('members.profiles', { name: memberId }))[0]
    this.#announced.clear()
    return undefined
  }

  #announce({ id, name, away }: Profile, to: Iterable<Connection>): void {
    const line = { command: 'AWAY', params: away === null ? [] : [printable(away)] }
    tell(this.#server, allBut(id, to), { id, name, at: new Date().toISOString() }, line, (can) =>
      can.has('away-notify'),
    )
  }
}
