import { BullpenError } from '../../protocol/core/errors.ts'
import type { HostCall } from '../../protocol/hosting.ts'
import type { HostCallHandlers } from './feature.ts'
import type { HubCall } from './hub-call.ts'

type Handler<On> = (call: HostCall, machine: On) => Promise<unknown>

const CALLS_REMEMBERED = 1000

/** Answers what the hub asks of a host, each call once. */
export function hostCalls<On>(machine: On, hub: HubCall, handlers: HostCallHandlers<On>[], stopping: AbortSignal) {
  const answering = new Map<string, Promise<void>>()
  let takenUp: string[] = []

  async function answer(hostId: string, callId: string, call: HostCall): Promise<void> {
    // A call answered while the list was on its way is still in it, and must not be carried out again.
    if (takenUp.includes(callId) || answering.has(callId) || stopping.aborted) return
    takenUp = [...takenUp.slice(-CALLS_REMEMBERED), callId]
    const answered = carryOut(call)
      .then(
        (result) => ({ result }),
        (error: unknown) => ({ error: BullpenError.from(error).toJSON() }),
      )
      .then(async (reply) => void (await hub('hosts.reply', { hostId, callId, ...reply })))
    answering.set(callId, answered)
    await answered.finally(() => answering.delete(callId))
  }

  async function carryOut(call: HostCall): Promise<unknown> {
    const handler = handlers.find((some) => call.kind in some)?.[call.kind] as Handler<On> | undefined
    if (!handler) throw new BullpenError('unavailable', `This runner has no feature that answers "${call.kind}" calls.`)
    return handler(call, machine)
  }

  return {
    async answerAll(hostId: string): Promise<void> {
      const calls = await hub('hosts.calls', { hostId })
      await Promise.all(calls.map(({ id, call }) => answer(hostId, id, call)))
    },
    settled: () => Promise.allSettled(answering.values()),
  }
}
