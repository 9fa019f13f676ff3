import { BullpenError } from '../../protocol/core/errors.ts'
import type { HostCall } from '../../protocol/hosting.ts'
import type { Machine } from '../machine/machine.ts'
import type { HostCallHandlers } from './feature.ts'
import type { HubCall } from './hub-call.ts'

type Handler = (call: HostCall, machine: Machine) => Promise<unknown>

const CALLS_REMEMBERED = 1000

/** Answers what the hub asks of a runner, each call once. */
export class HostCalls {
  readonly #machine: Machine
  readonly #hub: HubCall
  readonly #handlers: HostCallHandlers[]
  readonly #stopping: AbortSignal
  readonly #answering = new Map<string, Promise<void>>()
  #takenUp: string[] = []

  constructor(machine: Machine, hub: HubCall, handlers: HostCallHandlers[], stopping: AbortSignal) {
    this.#machine = machine
    this.#hub = hub
    this.#handlers = handlers
    this.#stopping = stopping
  }

  async answerAll(hostId: string): Promise<void> {
    const calls = await this.#hub('hosts.calls', { hostId })
    await Promise.all(calls.map(({ id, call }) => this.#answer(hostId, id, call)))
  }

  async settled(): Promise<void> {
    await Promise.allSettled(this.#answering.values())
  }

  async #answer(hostId: string, callId: string, call: HostCall): Promise<void> {
    // A call answered while the list was on its way is still in it, and must not be carried out again.
    if (this.#takenUp.includes(callId) || this.#answering.has(callId) || this.#stopping.aborted) return
    this.#takenUp = [...this.#takenUp.slice(-CALLS_REMEMBERED), callId]
    const answered = this.#carryOut(call)
      .then(
        (result) => ({ result }),
        (error: unknown) => ({ error: BullpenError.from(error).toJSON() }),
      )
      .then(async (reply) => void (await this.#hub('hosts.reply', { hostId, callId, ...reply })))
    this.#answering.set(callId, answered)
    await answered.finally(() => this.#answering.delete(callId))
  }

  async #carryOut(call: HostCall): Promise<unknown> {
    const handler = this.#handlers.find((handlers) => call.kind in handlers)?.[call.kind] as Handler | undefined
    if (!handler) throw new BullpenError('unavailable', `This runner has no feature that answers "${call.kind}" calls.`)
    return handler(call, this.#machine)
  }
}
