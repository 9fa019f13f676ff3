import type { Client } from '../client/client.ts'
import { installedHarnesses } from '../harnesses/index.ts'
import type { HostCall } from '../protocol/agent.ts'
import { BullpenError, hasCode } from '../protocol/errors.ts'
import type { HubEvent } from '../protocol/events.ts'
import { pause } from '../protocol/signals.ts'
import { HostedAgent } from './hosted-agent.ts'
import { type HubCall, patiently } from './hub-call.ts'
import { prepare } from './launch.ts'
import type { Machine } from './machine.ts'

const HEARTBEATS_PER_LEASE = 3
const FAREWELL_MS = 2000

/** The host of the agents on one machine. */
export class Runner {
  /** Settles when the runner has stopped by itself, which it does only if the hub locks it out. */
  readonly lockedOut: Promise<BullpenError>
  readonly #machine: Machine
  readonly #client: Client
  readonly #hub: HubCall
  readonly #stopping = new AbortController()
  readonly #agents = new Map<string, HostedAgent>()
  readonly #answering = new Map<string, Promise<void>>()
  #onLockedOut: (error: BullpenError) => void = () => undefined
  #hostId = ''

  constructor(machine: Machine, token: string) {
    this.#machine = machine
    this.#client = machine.connect(token)
    this.#hub = patiently(this.#client, this.#stopping.signal)
    this.lockedOut = new Promise((resolve) => {
      this.#onLockedOut = resolve
    })
  }

  /** Recovery is the normal way to start: end what an earlier run left, then take its leases back. */
  async start(name: string): Promise<void> {
    const { processes, settings, env } = this.#machine
    await processes.endLeftovers()
    const { seq } = await this.#client.call('hub.info', {})
    const capabilities = installedHarnesses({ settings, path: env.PATH, root: '/' })
    const { id, leaseSeconds, agentIds } = await this.#hub('hosts.register', { name, capabilities })
    this.#hostId = id
    for (const agentId of agentIds) (await this.#take(agentId)).resume()
    this.#inBackground(this.#follow(seq))
    this.#inBackground(this.#beat((leaseSeconds * 1000) / HEARTBEATS_PER_LEASE))
  }

  async stop(): Promise<void> {
    this.#stopping.abort()
    await Promise.allSettled(this.#answering.values())
    await Promise.all([...this.#agents.values()].map((agent) => agent.stop()))
    // If the hub is away, the leases lapse instead.
    await this.#client
      .call('hosts.leave', { hostId: this.#hostId }, AbortSignal.timeout(FAREWELL_MS))
      .catch(() => undefined)
  }

  #inBackground(work: Promise<void>): void {
    work.catch((error: unknown) => this.#onError(error))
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
    else if ('memberId' in event) this.#agents.get(event.memberId)?.nudge()
  }

  /** Each heartbeat is also the slow poll that stands behind the events. */
  async #beat(intervalMs: number): Promise<void> {
    while (await pause(intervalMs, this.#stopping.signal)) {
      try {
        await this.#hub('hosts.heartbeat', { hostId: this.#hostId })
        for (const agent of this.#agents.values()) agent.nudge()
        await this.#answerCalls()
      } catch (error) {
        this.#onError(error)
      }
    }
  }

  async #answerCalls(): Promise<void> {
    // A call answered while this list was on its way is still in it, and must not be carried out again.
    const underWay = new Set(this.#answering.keys())
    for (const { id, call } of await this.#hub('hosts.calls', { hostId: this.#hostId })) {
      if (underWay.has(id) || this.#answering.has(id) || this.#stopping.signal.aborted) continue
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
        return prepare(this.#machine, call.spec)
      case 'start':
        return (await this.#take(call.agentId)).start()
      case 'stop':
        return this.#agents.get(call.agentId)?.stop()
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
    const { spec, ...lease } = await this.#hub('hosts.take', { hostId: this.#hostId, member: agentId })
    if (!spec) throw new BullpenError('conflict', `${lease.name} was not placed on this runner.`)
    const agent = new HostedAgent(this.#machine, { ...lease, spec })
    this.#agents.set(agentId, agent)
    return agent
  }
}
