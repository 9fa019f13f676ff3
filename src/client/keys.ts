import { kept } from '../lib/maps.ts'
import { hasCode } from '../protocol/core/errors.ts'
import type { OperationName } from '../protocol/operations.ts'
import type { Transport } from './client.ts'

/** The quick operations whose repeats the hub knows by an idempotency key. */
export const KEYED: readonly OperationName[] = ['messages.send', 'threads.split', 'tasks.create']

/** Gives a send that has no idempotency key one, so that it posts once however often it is repeated. */
export function withKey<T>(name: OperationName, input: T, key: string = crypto.randomUUID()): T {
  if (!KEYED.includes(name) || typeof input !== 'object' || input === null) return input
  return { ...input, idempotencyKey: ('idempotencyKey' in input ? input.idempotencyKey : null) ?? key }
}

/** After this, the same call is a new wish. */
const IN_DOUBT_MS = 10 * 60_000

/** A call keeps its key until the hub has answered it. */
export function keyedTransport(inner: Transport): Transport {
  const unanswered = new Map<string, { key: string; atMs: number }>()
  return {
    events: (after, signal) => inner.events(after, signal),
    async call(name, input, signal) {
      for (const [call, { atMs }] of unanswered) if (atMs < Date.now() - IN_DOUBT_MS) unanswered.delete(call)
      const call = JSON.stringify([name, input])
      const { key } = kept(unanswered, call, () => ({ key: crypto.randomUUID(), atMs: Date.now() }))
      try {
        const result = await inner.call(name, withKey(name, input, key), signal, key)
        unanswered.delete(call)
        return result
      } catch (error) {
        if (!hasCode(error, 'unreachable', 'unavailable')) unanswered.delete(call)
        throw error
      }
    },
  }
}
