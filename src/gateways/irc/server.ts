import type { Socket } from 'node:net'
import { hostname } from 'node:os'
import type { Caller, Hub } from '../../hub/core/hub.ts'
import { PresenceApi } from '../../hub/features/presence/gateway-api.ts'
import type { Log } from '../../lib/log.ts'
import { pause } from '../../lib/signals.ts'
import { BullpenError, explain, hasCode } from '../../protocol/core/errors.ts'
import type { Settings } from '../../protocol/settings.ts'
import { Connection } from './connection.ts'
import { Presence } from './presence.ts'
import { Relay } from './relay.ts'
import { Roster } from './roster.ts'

const TICK_MS = 250
const RETRY_MS = 500

/** The IRC server on one port. It keeps no record of its own: it translates commands to operations, and events to lines. */
export class IrcServer {
  readonly hub: Hub
  readonly api: PresenceApi
  readonly settings: Settings
  readonly name: string
  readonly startedAt = new Date()
  readonly connections = new Set<Connection>()
  readonly roster: Roster
  readonly relay: Relay
  readonly presence = new Presence(this)
  /** Handles what is first in a client's input. */
  readonly handleNext: (connection: Connection) => Promise<void>
  readonly #log: Log
  readonly #stopping = new AbortController()
  #address = ''
  #running: Promise<unknown> = Promise.resolve()
  #onEmpty: (() => void) | undefined

  constructor(hub: Hub, settings: Settings, log: Log, handleNext: IrcServer['handleNext']) {
    this.hub = hub
    this.api = hub.gatewayApi(PresenceApi)
    this.settings = settings
    this.name = settings.ircName
    this.handleNext = handleNext
    this.#log = log
    this.roster = new Roster(this.name)
    this.relay = new Relay(this)
  }

  async start(port: number): Promise<void> {
    this.#address = `${hostname()}:${port}`
    await this.api.renewGuests(this.#address, true).catch((error: unknown) => this.report(error))
    this.#running = Promise.all([
      this.#every(0, () => this.relay.follow(this.#stopping.signal)),
      this.#every(TICK_MS, async () => this.#tick()),
      this.#every((this.settings.leaseSeconds * 1000) / 3, () => this.api.renewGuests(this.#address, false)),
    ])
  }

  async stop(): Promise<void> {
    const empty = new Promise<void>((resolve) => {
      this.#onEmpty = resolve
    })
    this.#stopping.abort()
    await this.#running
    this.relay.stop()
    for (const { link } of this.connections) link.close('The hub is shutting down')
    if (this.connections.size > 0) await empty
  }

  accept(socket: Socket): void {
    this.connections.add(new Connection(this, socket))
  }

  admitGuest(nick: string): Promise<Caller> {
    return this.api.admitGuest(nick, this.#address)
  }

  /** One client's failure is that client's alone. */
  async guarded(connection: Connection, job: () => Promise<void>): Promise<void> {
    try {
      await job()
    } catch (error) {
      this.report(error)
      if (hasCode(error, 'unauthorized')) connection.link.close(explain(error))
    }
  }

  /** A member stays in its channels when its client goes. A guest goes with it. */
  async remove(connection: Connection, reason: string): Promise<void> {
    const { member } = connection
    try {
      if (member?.role === 'guest') await this.api.dismissGuest(member, reason)
      else if (member && this.roster.of(member.id).size <= 1) await connection.call('members.away', { text: null })
      await this.relay.caughtUp()
    } catch (error) {
      this.report(error)
    }
    if (member) this.roster.exit(connection)
    this.connections.delete(connection)
    if (this.connections.size === 0) this.#onEmpty?.()
  }

  /** The hub logs its own failures, and its refusals are none. */
  report(error: unknown): void {
    if (!(error instanceof BullpenError)) this.#log.error({ err: error }, 'IRC step failed')
  }

  async #every(intervalMs: number, job: () => Promise<void>): Promise<void> {
    const { signal } = this.#stopping
    while (await pause(intervalMs, signal)) {
      await job().catch((error: unknown) => {
        this.report(error)
        return pause(RETRY_MS, signal)
      })
    }
  }

  #tick(): void {
    const now = Date.now()
    const pingMs = this.settings.ircPingSeconds * 1000
    for (const connection of this.connections) {
      const { link, member, openedAt, pingedAt } = connection
      link.dropIfStalled()
      if (!member) {
        if (now - openedAt > this.settings.ircRegisterSeconds * 1000)
          link.close('Registration timed out: send NICK and USER')
      } else if (pingedAt > link.heardAt) {
        if (now - pingedAt > pingMs) link.close('Ping timeout')
      } else if (now - link.heardAt > pingMs) {
        connection.pingedAt = now
        link.write(Buffer.from(`PING :${this.name}\r\n`))
      }
      connection.receipts.askIfDue()
    }
  }
}
