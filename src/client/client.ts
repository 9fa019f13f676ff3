import { pause } from '../lib/signals.ts'
import { hasCode } from '../protocol/core/errors.ts'
import type { HubEvent } from '../protocol/events.ts'
import type { Input, OperationName, Output } from '../protocol/operations.ts'
import { keyedTransport, withKey } from './keys.ts'

/** How a client reaches a hub, as one member. Failures are `BullpenError`s. */
export interface Transport {
  call(name: OperationName, input: unknown, signal?: AbortSignal, key?: string): Promise<unknown>
  /** One connection's worth of events. It may end or fail at any point. */
  events(after: number, signal?: AbortSignal): AsyncIterable<HubEvent>
}

export interface EventOptions {
  /** The `seq` to resume after. By default the stream starts from now. */
  after?: number
  signal?: AbortSignal
  /** Called whenever a connection has ended or could not be made, before the next is tried. */
  onInterrupted?: () => void
  /**
   * Called when the events after the cursor have been pruned, to read again whatever was being kept up to date.
   * The stream then goes on from just before this call. Without it, the stream fails with `cursor_expired`.
   */
  onExpired?: () => unknown
}

const FIRST_RETRY_MS = 50
const LAST_RETRY_MS = 2000

/** `Name` is the operations that its types offer. */
export class Client<Name extends OperationName = OperationName> {
  readonly #transport: Transport

  constructor(transport: Transport) {
    this.#transport = transport
  }

  /**
   * Calls one operation.
   *
   * @example
   * const { id } = await client.call('messages.send', { to: '#team', text: '@claude run the tests' })
   */
  call<N extends Name>(name: N, input: Input<N>, signal?: AbortSignal): Promise<Output<N>> {
    return this.#transport.call(name, input, signal) as Promise<Output<N>>
  }

  /**
   * Like `call`, but waits out a hub that is away or cannot write. Use it only where a repeat is harmless,
   * as it is for a send, which is given an idempotency key if it has none.
   *
   * @example
   * await client.persist('messages.send', { to: '#team', text: 'Deployed', idempotencyKey: 'deploy-41' })
   */
  async persist<N extends Name>(name: N, input: Input<N>, signal?: AbortSignal): Promise<Output<N>> {
    const keyed = withKey(name, input)
    for (let waitMs = FIRST_RETRY_MS; ; waitMs = Math.min(waitMs * 2, LAST_RETRY_MS)) {
      try {
        return await this.call(name, keyed, signal)
      } catch (error) {
        if (!isTemporary(error) || !(await pause(waitMs, signal))) throw error
      }
    }
  }

  /**
   * The same client for a person at a screen, who presses again when a reply is lost. The same call then carries the
   * same key, and acts once.
   */
  keyed(): Client<Name> {
    return new Client(keyedTransport(this.#transport))
  }

  /**
   * Follows the event log, once and in order, reconnecting whenever it has to. It ends when the signal aborts.
   *
   * @example
   * for await (const event of client.events()) if (event.type === 'message.posted') console.log(event.message.text)
   */
  async *events({ after, signal, onInterrupted, onExpired }: EventOptions = {}): AsyncGenerator<HubEvent> {
    let cursor = after
    let waitMs = FIRST_RETRY_MS
    let hasExpired = false
    do {
      try {
        cursor ??= ((await this.#transport.call('hub.info', {}, signal)) as Output<'hub.info'>).seq
        if (hasExpired) await onExpired?.()
        hasExpired = false
        for await (const event of this.#transport.events(cursor, signal)) {
          cursor = event.seq
          waitMs = FIRST_RETRY_MS
          yield event
        }
      } catch (error) {
        if (onExpired && hasCode(error, 'cursor_expired')) [cursor, hasExpired] = [undefined, true]
        else if (!signal?.aborted && !isTemporary(error)) throw error
      }
      if (!signal?.aborted) onInterrupted?.()
      waitMs = Math.min(waitMs * 2, LAST_RETRY_MS)
    } while (await pause(waitMs, signal))
  }
}

export function isTemporary(error: unknown): boolean {
  return hasCode(error, 'unreachable', 'unavailable', 'storage_failed', 'rate_limited')
}
