import type { Repeat } from '../protocol/core/operation.ts'
import type { OperationName } from '../protocol/operations.ts'

/** The quick operations whose repeats the hub knows by an idempotency key. */
const KEYED: readonly OperationName[] = ['messages.send', 'threads.split', 'tasks.create']

/** Gives a send that has no idempotency key one, so that it posts once however often it is repeated. */
export function withKey<T>(name: OperationName, input: T): T {
  if (!KEYED.includes(name) || typeof input !== 'object' || input === null) return input
  return { ...input, idempotencyKey: ('idempotencyKey' in input ? input.idempotencyKey : null) ?? crypto.randomUUID() }
}

/** How a call may be repeated. The table is slow to load, so a send, which scripts make often, does without it. */
export async function repeatOf(name: OperationName): Promise<Repeat> {
  if (KEYED.includes(name)) return 'after-silence'
  const { isOperation, operations } = await import('../protocol/operations.ts')
  return isOperation(name) ? operations[name].repeat : 'never'
}

/** Reading what is unread moves the cursor, so a repeat would skip the page whose reply was lost. */
export function movesCursor(name: OperationName, input: unknown): boolean {
  const { unread, peek } = (input ?? {}) as { unread?: unknown; peek?: unknown }
  return name === 'messages.list' && Boolean(unread) && !peek
}
