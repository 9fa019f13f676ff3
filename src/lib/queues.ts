import type { LimitFunction } from 'p-limit'
import { aborted, linkedAbort } from './signals.ts'

/** Waits for all that a queue of one at a time holds now, however it ends. */
export function drained(queue: LimitFunction): Promise<void> {
  return queue(() => undefined)
}

const lastInLine = new Map<string, Promise<unknown>>()

/** Runs `work` after all that was asked for under the same key. The signal ends the wait, and not the work. */
export function inOrder<T>(key: string, work: () => Promise<T>, signal?: AbortSignal): Promise<T> {
  const ahead = lastInLine.get(key) ?? Promise.resolve()
  const waiting = linkedAbort(signal)
  const result = Promise.race([ahead, aborted(waiting.signal)]).then(() => {
    waiting.abort()
    signal?.throwIfAborted()
    return work()
  })
  const last: Promise<unknown> = Promise.allSettled([ahead, result]).then(
    () => lastInLine.get(key) === last && lastInLine.delete(key),
  )
  lastInLine.set(key, last)
  return result
}
