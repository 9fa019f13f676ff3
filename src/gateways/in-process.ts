import type { Hub } from '../hub/core/hub.ts'
import type { HubEvent } from '../protocol/events.ts'
import type { OperationName } from '../protocol/operations.ts'

/** A client's transport for code in the hub's own process. It passes every check that a remote one does. */
export function inProcessTransport(hub: Hub, token: string) {
  return {
    async call(name: OperationName, input: unknown, signal?: AbortSignal): Promise<unknown> {
      return hub.call(await hub.authenticate(token), name, input, signal)
    },
    async *events(after: number, signal?: AbortSignal): AsyncGenerator<HubEvent> {
      yield* hub.events(await hub.authenticate(token), after, signal)
    },
  }
}
