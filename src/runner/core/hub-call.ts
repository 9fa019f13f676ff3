import type { Client } from '../../client/client.ts'
import type { Input, OperationName, Output } from '../../protocol/operations.ts'

/** A call that waits out an absent hub. Every operation that a runner uses is safe to repeat. */
export type HubCall = <N extends OperationName>(name: N, input: Input<N>) => Promise<Output<N>>

export function withRetry(client: Client, signal: AbortSignal): HubCall {
  return (name, input) => client.persist(name, input, signal)
}
