import type { OperationName } from '../protocol/operations.ts'

/** The quick operations whose repeats the hub knows by an idempotency key. */
export const KEYED: readonly OperationName[] = ['messages.send', 'threads.split', 'tasks.create']

/** Gives a send that has no idempotency key one, so that it posts once however often it is repeated. */
export function withKey<T>(name: OperationName, input: T): T {
  if (!KEYED.includes(name) || typeof input !== 'object' || input === null) return input
  return { ...input, idempotencyKey: ('idempotencyKey' in input ? input.idempotencyKey : null) ?? crypto.randomUUID() }
}
