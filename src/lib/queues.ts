import type { LimitFunction } from 'p-limit'

/** Waits for all that a queue of one at a time holds now, however it ends. */
export function drained(queue: LimitFunction): Promise<void> {
  return queue(() => undefined)
}
