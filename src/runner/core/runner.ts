import pLimit, { type LimitFunction } from 'p-limit'
import type { Client } from '../../client/client.ts'
import { installedHarnesses } from '../../harnesses/index.ts'
import { kept } from '../../lib/maps.ts'
import { BullpenError, hasCode } from '../../protocol/core/errors.ts'
import { assertSameBuild, BUILD } from '../../protocol/core/version.ts'
import type { HubEvent } from '../../protocol/events.ts'
import { sweepSandboxes } from '../../workspace/sandbox/directory.ts'
import type { Machine } from '../machine/machine.ts'
import type { HostCallHandlers, RunnerFeature } from './feature.ts'
import { HeadlessAgent } from './headless/agent.ts'
import { giveUpLeases, type Host, keepLeases } from './heartbeat.ts'
import { hostCalls } from './host-calls.ts'
import { type HubCall, withRetry } from './hub-call.ts'
import { prepare } from './launch.ts'
import { wakeOnEvents } from './wake-loop.ts'

/** The member that a hub makes for the runner in its own home. */
export const LOCAL_RUNNER = 'runner'

/** The host of the headless agents on one machine. */
export class Runner {
  /** Settles when the runner has stopped by itself, which it does only if the hub locks it out. */
  readonly lockedOut: Promise<BullpenError>
  readonly #machine: Machine
  readonly #features: readonly RunnerFeature[]
  readonly #client: Client
  readonly #hub: HubCall
  readonly #stopping = new AbortController()
  readonly #agents = new Map<string, HeadlessAgent>()
  readonly #calls: ReturnType<typeof hostCalls>
  readonly #taking = new Map<string, LimitFunction>()
  /** Agents that were stopped for want of a lease, and are to be resumed. */
  readonly #lost = new WeakSet<HeadlessAgent>()
  /** Agents whose lease had to be asked for twice. The first request may yet arrive, and revoke the second's credential. */
  readonly #inDoubt = new WeakMap<HeadlessAgent, Client>()
  #mustRejoin = false
  #name = ''
  #onLockedOut: (error: BullpenError) => void = () => undefined
  #hostId = ''

  constructor(machine: Machine, token: string, features: readonly RunnerFeature[]) {
    this.#machine = machine
    this.#features = features
    this.#client = machine.connect(token)
    this.#hub = withRetry(this.#client, this.#stopping.signal)
    const handlers = [this.#handlers(), ...features.map(({ calls, sessionCalls }) => ({ ...calls, ...sessionCalls }))]
    this.#calls = hostCalls(machine, this.#hub, handlers, this.#stopping.signal)
    this.lockedOut = new Promise((resolve) => {
      this.#onLockedOut = resolve
    })
  }

  /**
   * Recovery is the normal way to start: end what an earlier run left, then take its leases back.
   * Gives the host's name, which by default is its member's.
   */
  async start(name?: string): Promise<string> {
    await this.#machine.processes.endLeftovers()
    await sweepSandboxes(this.#machine.sandboxDirectories.sandboxes)
    const { seq, me } = await this.#client.call('hub.info', {})
    this.#name = name ?? (me.name === LOCAL_RUNNER ? 'local' : me.name)
    const { leaseSeconds, agentIds } = await this.#register()
    const { signal } = this.#stopping
    const host: Host = {
      client: this.#client,
      hostId: () => this.#hostId,
      onRenewed: (awaited) => this.#onRenewed(awaited),
      onLapse: () => this.#onLapse(),
      onError: (error) => this.#onError(error),
    }
    this.#inBackground(keepLeases(host, leaseSeconds, signal))
    await this.#resume(agentIds)
    const events = this.#client.events({ after: seq, signal, onExpired: () => this.#catchUp() })
    const loopOf = (agentId: string) => this.#agents.get(agentId)?.loop
    this.#inBackground(wakeOnEvents(events, loopOf, (event) => this.#onEvent(event)))
    this.#lookForWork()
    return this.#name
  }

  async stop(): Promise<void> {
    const jobs = this.#features.map(({ job }) => job?.stop())
    this.#stopping.abort()
    await Promise.allSettled([...jobs, this.#calls.settled()])
    // One that fails to stop must not cut short the wait for the others' processes.
    const warn = (error: unknown) => this.#machine.log.warn({ err: error }, 'agent not stopped cleanly')
    await Promise.all([...this.#agents.values()].map((agent) => agent.stop().catch(warn)))
    await giveUpLeases(this.#client, this.#hostId)
  }

  #inBackground(work: Promise<void>): void {
    work.catch((error: unknown) => this.#onError(error))
  }

  #onError(error: unknown): void {
    if (this.#stopping.signal.aborted) return
    if (hasCode(error, 'unauthorized')) this.#onLockedOut(error)
    else this.#machine.log.error({ err: error }, 'runner step failed')
  }

  /** Takes up the host calls and the features' jobs that this event is about, or with no event all of them. */
  #lookForWork(event?: HubEvent): void {
    if (!event || event.type === 'host.called') this.#inBackground(this.#calls.answerAll(this.#hostId))
    for (const { job } of this.#features) {
      if (job && (!event || job.events.includes(event.type))) this.#inBackground(job.run(this.#hub, this.#hostId))
    }
  }

  #onEvent(event: HubEvent): void {
    this.#lookForWork(event)
    if (event.type === 'grant.changed') this.#onGrantChanged()
    if (event.type === 'lease.dropped') this.#inBackground(this.#checkLease(event.memberId))
  }

  /** Does whatever the events that it has missed might have called for. */
  #catchUp(): void {
    this.#onGrantChanged()
    this.#onRenewed([...this.#agents.keys()])
  }

  #onGrantChanged(): void {
    this.#machine.grants.forget()
    for (const agent of this.#agents.values()) agent.reviewSandbox()
  }

  #checkLease(agentId: string): Promise<void> {
    return this.#oneAtATime(agentId, async () => {
      const agent = this.#agents.get(agentId)
      const session = agent && this.#inDoubt.get(agent)
      await session?.persist('hub.info', {}, this.#stopping.signal).catch((error: unknown) => {
        if (!agent || !hasCode(error, 'unauthorized')) throw error
        this.#lost.add(agent)
        this.#mustRejoin = true
      })
    })
  }

  async #register() {
    assertSameBuild((await this.#hub('hub.info', {})).build, BUILD)
    const { settings, env } = this.#machine
    const capabilities = installedHarnesses({ settings, path: env.PATH, root: '/' })
    const host = await this.#hub('hosts.register', { name: this.#name, capabilities })
    this.#hostId = host.id
    return host
  }

  #onRenewed(awaited: string[]): void {
    if (this.#mustRejoin) this.#inBackground(this.#rejoin())
    for (const [id, agent] of this.#agents) {
      agent.reviewSandbox()
      if (!agent.parked || awaited.includes(id)) agent.loop.nudge()
    }
    this.#lookForWork()
  }

  /** Another host may have our agents by now. The hub fences their calls, but only we can stop their work on disk. */
  #onLapse(): void {
    this.#machine.log.warn({}, 'the leases have lapsed; stopping the agents until a hub answers')
    this.#mustRejoin = true
    for (const agent of this.#agents.values()) {
      this.#lost.add(agent)
      this.#inBackground(agent.stop())
    }
  }

  async #rejoin(): Promise<void> {
    this.#mustRejoin = false
    try {
      await this.#resume((await this.#register()).agentIds)
    } catch (error) {
      this.#mustRejoin = true
      throw error
    }
    this.#machine.log.info({}, 'rejoined the hub')
  }

  /** Takes up those of these agents that we are not running. */
  async #resume(agentIds: string[]): Promise<void> {
    for (const agentId of agentIds) {
      await this.#oneAtATime(agentId, async () => {
        const ours = this.#agents.get(agentId)
        if (!ours || this.#lost.has(ours)) (await this.#take(agentId)).resume()
      }).catch((error: unknown) => {
        // It has been stopped or moved since the list was made, or another host holds it.
        if (!hasCode(error, 'conflict', 'forbidden')) throw error
      })
    }
  }

  #oneAtATime<T>(agentId: string, work: () => Promise<T>): Promise<T> {
    return kept(this.#taking, agentId, () => pLimit(1))(work)
  }

  #handlers(): HostCallHandlers {
    return {
      prepare: ({ spec, worktrees }, machine) => prepare(machine, spec, worktrees),
      start: async ({ agentId }) => (await this.#oneAtATime(agentId, () => this.#take(agentId))).start(),
      stop: async ({ agentId }) => this.#agents.get(agentId)?.stop(),
      context: async (call) => {
        const agent = this.#agents.get(call.agentId)
        if (!agent) throw new BullpenError('conflict', 'This runner does not hold that agent.')
        return agent.context.carryOut(call)
      },
    }
  }

  /** One session is never open twice: whatever we had of this agent ends first. */
  async #take(agentId: string): Promise<HeadlessAgent> {
    await this.#agents.get(agentId)?.stop()
    const askedAtMs = performance.now()
    const { spec, ...lease } = await this.#hub('hosts.take', { hostId: this.#hostId, member: agentId })
    this.#stopping.signal.throwIfAborted()
    if (!spec) throw new BullpenError('conflict', `${lease.name} was not placed on this runner.`)
    const agent = new HeadlessAgent(this.#machine, this.#features, { ...lease, spec, memberId: agentId })
    const mayHaveTimedOut = performance.now() - askedAtMs >= this.#machine.settings.hubSilenceSeconds * 1000
    if (mayHaveTimedOut) this.#inDoubt.set(agent, this.#machine.connect(lease.token))
    this.#agents.set(agentId, agent)
    return agent
  }
}
