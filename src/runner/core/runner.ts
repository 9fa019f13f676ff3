import pLimit, { type LimitFunction } from 'p-limit'
import { type Client, isTemporary } from '../../client/client.ts'
import { installedHarnesses } from '../../harnesses/index.ts'
import { pause } from '../../lib/signals.ts'
import { BullpenError, hasCode } from '../../protocol/core/errors.ts'
import { assertSameBuild, BUILD } from '../../protocol/core/version.ts'
import type { HubEvent } from '../../protocol/events.ts'
import type { HostCall } from '../../protocol/hosting.ts'
import { namesOf } from '../../workspace/git/renames.ts'
import { sweepSandboxes } from '../../workspace/sandbox/directory.ts'
import { answerLearningCall } from '../learning/calls.ts'
import type { Machine, Workflows } from '../machine/machine.ts'
import { HostedAgent } from './headless/agent.ts'
import { LeaseWatch } from './heartbeat.ts'
import { type HubCall, withRetry } from './hub-call.ts'
import { prepare } from './launch.ts'

/** The member that a hub makes for the runner in its own home. */
export const LOCAL_RUNNER = 'runner'

const HEARTBEATS_PER_LEASE = 3
const HEARTBEAT_RETRY_MS = 500
const CALLS_REMEMBERED = 1000
const FAREWELL_MS = 2000

/** The host of the agents on one machine. */
export class Runner {
  /** Settles when the runner has stopped by itself, which it does only if the hub locks it out. */
  readonly lockedOut: Promise<BullpenError>
  readonly #machine: Machine
  readonly #workflows: Workflows
  readonly #client: Client
  readonly #hub: HubCall
  readonly #stopping = new AbortController()
  readonly #agents = new Map<string, HostedAgent>()
  readonly #answering = new Map<string, Promise<void>>()
  readonly #taking = new Map<string, LimitFunction>()
  /** Agents that were stopped for want of a lease, and are to be resumed. */
  readonly #lost = new WeakSet<HostedAgent>()
  /** Agents whose lease had to be asked for twice. The first request may yet arrive, and revoke the second's credential. */
  readonly #inDoubt = new WeakMap<HostedAgent, Client>()
  #takenUp: string[] = []
  #mustRejoin = false
  #name = ''
  #onLockedOut: (error: BullpenError) => void = () => undefined
  #hostId = ''

  constructor(machine: Machine, token: string, workflows: Workflows) {
    this.#machine = machine
    this.#workflows = workflows
    this.#client = machine.connect(token)
    this.#hub = withRetry(this.#client, this.#stopping.signal)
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
    const leaseMs = leaseSeconds * 1000
    const leases = new LeaseWatch(leaseMs, () => this.#onLapse())
    this.#inBackground(leases.watch(this.#stopping.signal))
    this.#inBackground(this.#beat(leases, leaseMs / HEARTBEATS_PER_LEASE))
    await this.#resume(agentIds)
    this.#inBackground(this.#follow(seq))
    this.#inBackground(this.#answerCalls())
    this.#lookForWorkflows()
    return this.#name
  }

  async stop(): Promise<void> {
    const driving = this.#workflows.stop()
    this.#stopping.abort()
    await Promise.allSettled([driving, ...this.#answering.values()])
    // One that fails to stop must not cut short the wait for the others' processes.
    const warn = (error: unknown) => this.#machine.log.warn({ err: error }, 'agent not stopped cleanly')
    await Promise.all([...this.#agents.values()].map((agent) => agent.stop().catch(warn)))
    // If the hub is away, the leases lapse instead.
    await this.#client
      .call('hosts.leave', { hostId: this.#hostId }, AbortSignal.timeout(FAREWELL_MS))
      .catch(() => undefined)
  }

  #inBackground(work: Promise<void>): void {
    work.catch((error: unknown) => this.#onError(error))
  }

  #lookForWorkflows(): void {
    this.#inBackground(this.#workflows.look(this.#hub, this.#hostId))
  }

  #onError(error: unknown): void {
    if (this.#stopping.signal.aborted) return
    if (hasCode(error, 'unauthorized')) this.#onLockedOut(error)
    else this.#machine.log.error({ err: error }, 'runner step failed')
  }

  async #follow(after: number): Promise<void> {
    for await (const event of this.#client.events({ after, signal: this.#stopping.signal })) this.#onEvent(event)
  }

  #onEvent(event: HubEvent): void {
    if (event.type === 'host.called') this.#inBackground(this.#answerCalls())
    else if (event.type === 'workflow.signalled' || event.type === 'watch.added') this.#lookForWorkflows()
    else if (event.type === 'grant.changed') this.#onGrantChanged()
    else if ('memberId' in event) this.#agents.get(event.memberId)?.nudge()
    if (event.type === 'lease.dropped') this.#inBackground(this.#checkLease(event.memberId))
  }

  #onGrantChanged(): void {
    this.#machine.grants.forget()
    for (const agent of this.#agents.values()) agent.review()
  }

  #checkLease(agentId: string): Promise<void> {
    return this.#inTurn(agentId, async () => {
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

  /** Each heartbeat is also the slow poll that stands behind the events. */
  async #beat(leases: LeaseWatch, intervalMs: number): Promise<void> {
    const { signal } = this.#stopping
    let waitMs = intervalMs
    while (await pause(waitMs, signal)) {
      try {
        const { awaited } = await leases.renewBy(() =>
          this.#client.call('hosts.heartbeat', { hostId: this.#hostId }, signal),
        )
        waitMs = intervalMs
        if (this.#mustRejoin) this.#inBackground(this.#rejoin())
        for (const agent of this.#agents.values()) agent.review()
        for (const [id, agent] of this.#agents) if (!agent.parked || awaited.includes(id)) agent.nudge()
        this.#inBackground(this.#answerCalls())
        this.#lookForWorkflows()
      } catch (error) {
        waitMs = isTemporary(error) ? Math.min(intervalMs, HEARTBEAT_RETRY_MS) : intervalMs
        if (!isTemporary(error)) this.#onError(error)
      }
    }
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
      await this.#inTurn(agentId, async () => {
        const ours = this.#agents.get(agentId)
        if (!ours || this.#lost.has(ours)) (await this.#take(agentId)).resume()
      }).catch((error: unknown) => {
        // It has been stopped or moved since the list was made, or another host holds it.
        if (!hasCode(error, 'conflict', 'forbidden')) throw error
      })
    }
  }

  #inTurn<T>(agentId: string, work: () => Promise<T>): Promise<T> {
    const queue = this.#taking.get(agentId) ?? pLimit(1)
    this.#taking.set(agentId, queue)
    return queue(work)
  }

  async #answerCalls(): Promise<void> {
    for (const { id, call } of await this.#hub('hosts.calls', { hostId: this.#hostId })) {
      // A call answered while this list was on its way is still in it, and must not be carried out again.
      if (this.#takenUp.includes(id) || this.#answering.has(id) || this.#stopping.signal.aborted) continue
      this.#takenUp = [...this.#takenUp.slice(-CALLS_REMEMBERED), id]
      const answered = this.#answer(id, call).finally(() => this.#answering.delete(id))
      this.#answering.set(id, answered)
      this.#inBackground(answered)
    }
  }

  async #answer(callId: string, call: HostCall): Promise<void> {
    const reply = await this.#carryOut(call).then(
      (result) => ({ result }),
      (error: unknown) => ({ error: BullpenError.from(error).toJSON() }),
    )
    await this.#hub('hosts.reply', { hostId: this.#hostId, callId, ...reply })
  }

  async #carryOut(call: HostCall): Promise<unknown> {
    switch (call.kind) {
      case 'prepare':
        return prepare(this.#machine, call.spec, call.worktrees)
      case 'start':
        return (await this.#inTurn(call.agentId, () => this.#take(call.agentId))).start()
      case 'stop':
        return this.#agents.get(call.agentId)?.stop()
      case 'renames':
        return namesOf(call.cwd, call.path)
      case 'memory':
      case 'skills':
        return answerLearningCall(this.#machine, call)
      case 'workflow':
        return this.#workflows.answer(call)
      default: {
        const agent = this.#agents.get(call.agentId)
        if (!agent) throw new BullpenError('conflict', 'This runner does not hold that agent.')
        return agent.carryOut(call)
      }
    }
  }

  /** One session is never open twice: whatever we had of this agent ends first. */
  async #take(agentId: string): Promise<HostedAgent> {
    await this.#agents.get(agentId)?.stop()
    const askedAtMs = performance.now()
    const { spec, ...lease } = await this.#hub('hosts.take', { hostId: this.#hostId, member: agentId })
    this.#stopping.signal.throwIfAborted()
    if (!spec) throw new BullpenError('conflict', `${lease.name} was not placed on this runner.`)
    const held = { ...lease, spec, memberId: agentId }
    const agent = new HostedAgent(this.#machine, held)
    const mayHaveTimedOut = performance.now() - askedAtMs >= this.#machine.settings.hubSilenceSeconds * 1000
    if (mayHaveTimedOut) this.#inDoubt.set(agent, this.#machine.connect(lease.token))
    this.#agents.set(agentId, agent)
    return agent
  }
}
