import type { Client } from '../client/client.ts'
import { within } from '../lib/signals.ts'
import { explain } from '../protocol/core/errors.ts'
import { Intent } from '../protocol/core/fields.ts'
import { type CombinedHooks, combineHooks } from '../runner/core/combine-hooks.ts'
import type { AgentContext, SessionHooks, WatchedContext } from '../runner/core/feature.ts'
import { FAREWELL_MS, giveUpLeases, type Host, keepLeases } from '../runner/core/heartbeat.ts'
import { hostCalls } from '../runner/core/host-calls.ts'
import { withRetry } from '../runner/core/hub-call.ts'
import { Lease } from '../runner/core/lease.ts'
import { wakeOnEvents } from '../runner/core/wake-loop.ts'
import { FEATURES } from '../runner/features.ts'
import type { Prompts } from '../runner/machine/prompts.ts'
import type { HubConnection, TerminalLease } from './hub-connection.ts'
import { type HostOptions, TerminalSession } from './session.ts'
import type { Identity } from './team-tools.ts'
import type { Terminal } from './terminal.ts'

const OUTGROWN = 'The paths or variables of its sandbox have changed. That holds from the next start of its terminal'

/** Hosts one member in one terminal, on the lease and the wake loop that a runner uses. */
export class TerminalHost implements Identity {
  readonly hosted = true
  /** Acts as the member. */
  readonly client: Client
  /** Aborts when the host leaves, or the member is stopped or taken by another host. */
  readonly gone: AbortSignal
  readonly session: TerminalSession
  readonly #connection: HubConnection
  readonly #taken: TerminalLease
  readonly #terminal: Terminal
  readonly #options: HostOptions
  readonly #lease: Lease
  readonly #hooks: CombinedHooks

  constructor(connection: HubConnection, taken: TerminalLease, terminal: Terminal, options: HostOptions = {}) {
    this.#connection = connection
    this.#taken = taken
    this.#terminal = terminal
    this.#options = options
    this.client = connection.connect(taken.token)
    const lease: Lease = new Lease(taken.name, this.client, {
      onRevoked: () => this.#disconnect(),
      // The screen is the harness's, so trouble goes to the activity feed.
      onFailure: (error) => lease.activity.add('status', `The terminal's host failed: ${explain(error)}`),
    })
    this.#lease = lease
    this.gone = lease.ended

    const agent = { ...taken, machine: connection, hub: lease.hub, isTerminal: true, takesSkills: false }
    const hooks = FEATURES.flatMap((feature) => feature.session?.(agent) ?? [])
    this.#hooks = combineHooks([...hooks, ...this.#watch(agent)], (error) => lease.onError(error))
    this.session = new TerminalSession(terminal, lease, { ...options, ...connection, taken })
    const prompts = wordedForTerminals(connection.prompts)
    this.session.loop.setTarget({ session: this.session, hooks: this.#hooks, prompts, confinement: undefined })

    terminal.team = this.session
    if (options.turns) options.turns.onOutgrown = () => lease.activity.add('status', OUTGROWN)
    if (terminal.sessionId) this.session.onSession()
    this.#inBackground(this.#keepLease())
    this.#inBackground(this.#follow())
  }

  get name(): string {
    return this.#lease.name
  }

  async leave(): Promise<void> {
    const settled = this.#lease.drained().then(() => this.#lease.activity.flush())
    await within(FAREWELL_MS, settled, this.gone)
    this.#disconnect()
    await this.#hooks.close()
    await giveUpLeases(this.#connection.client, this.#taken.hostId)
  }

  onStarted(pid: number | undefined): void {
    const { permissions, signIn } = this.#options
    this.#lease.enqueue(() => this.#lease.hub('agents.report', { pid, permissions, signIn }))
  }

  #watch(member: AgentContext): SessionHooks[] {
    const [lease, terminal, { launched }] = [this.#lease, this.#terminal, this.#options]
    if (!launched) return []
    const agent: WatchedContext = {
      ...{ ...member, ...launched, name: lease.name },
      session: terminal,
      activity: lease.activity,
      turnId: () => this.session.loop.turn?.id,
      interrupt: () => this.session.loop.turn && terminal.interrupt(),
      enqueue: (job) => lease.enqueue(job),
    }
    for (const feature of FEATURES) lease.enqueue(async () => feature.beforeLaunch?.(agent, launched.launch))
    return FEATURES.flatMap((feature) => feature.watchedSession?.(agent) ?? [])
  }

  #keepLease(): Promise<void> {
    const { loop } = this.session
    const host: Host = {
      client: this.#connection.client,
      hostId: () => this.#taken.hostId,
      onRenewed: () => loop.nudge(),
      onError: (error) => {
        this.#lease.onError(error)
        loop.nudge()
      },
    }
    return keepLeases(host, this.#taken.leaseSeconds, this.gone)
  }

  async #follow(): Promise<void> {
    const { loop } = this.session
    const { memberId, hostId } = this.#taken
    const handlers = FEATURES.flatMap(({ sessionCalls }) => sessionCalls ?? [])
    const calls = hostCalls(this.#connection, withRetry(this.#connection.client, this.gone), handlers, this.gone)
    const { seq } = await this.#lease.hub('hub.info', {})
    loop.nudge()
    this.#inBackground(calls.answerAll(hostId))
    this.#inBackground(this.#options.turns?.followGrants())
    const loopOf = (id: string) => (id === memberId ? loop : undefined)
    const onExpired = () => {
      loop.nudge()
      this.#inBackground(this.#options.turns?.followGrants())
    }
    await wakeOnEvents(this.client.events({ after: seq, signal: this.gone, onExpired }), loopOf, (event) => {
      if (event.type === 'host.called') this.#inBackground(calls.answerAll(hostId))
      if (event.type === 'grant.changed') this.#inBackground(this.#options.turns?.followGrants())
      if (event.type === 'member.renamed' && event.memberId === memberId) this.#lease.name = event.member
    })
  }

  #inBackground(work: Promise<void> | undefined): void {
    work?.catch((error: unknown) => this.#lease.onError(error))
  }

  #disconnect(): void {
    if (this.#terminal.team === this.session) this.#terminal.team = undefined
    this.#lease.end()
  }
}

/** A terminal is told in other words what each intent asks of it. */
function wordedForTerminals(prompts: Prompts): Prompts {
  return (name, values) => prompts(Intent.safeParse(name).success ? `terminal-${name}` : name, values)
}
