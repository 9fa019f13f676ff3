import type { Repeat } from '../protocol/core/operation.ts'
import type { OperationName } from '../protocol/operations.ts'
import { KEYED } from './keys.ts'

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
