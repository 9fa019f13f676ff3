/** Waits, and says whether the wait ran its course rather than being aborted. */
export function pause(ms: number, signal?: AbortSignal): Promise<boolean> {
  if (signal?.aborted) return Promise.resolve(false)
  return new Promise((resolve) => {
    const end = () => {
      clearTimeout(timer)
      signal?.removeEventListener('abort', end)
      resolve(!signal?.aborted)
    }
    const timer = setTimeout(end, ms)
    signal?.addEventListener('abort', end)
  })
}

/**
 * A signal that aborts with any of its parents, or by `abort`, which also lets go of them.
 * On Node 20, `AbortSignal.any` leaves a reference in a long-lived parent for every signal made from it.
 */
export function linkedAbort(...parents: (AbortSignal | undefined)[]): { signal: AbortSignal; abort(): void } {
  const controller = new AbortController()
  const abort = () => {
    for (const parent of parents) parent?.removeEventListener('abort', abort)
    controller.abort()
  }
  for (const parent of parents) parent?.addEventListener('abort', abort)
  if (parents.some((parent) => parent?.aborted)) abort()
  return { signal: controller.signal, abort }
}

export function aborted(signal: AbortSignal): Promise<undefined> {
  if (signal.aborted) return Promise.resolve(undefined)
  return new Promise((resolve) => signal.addEventListener('abort', () => resolve(undefined), { once: true }))
}

/** The outcome of some work, or undefined if time runs out or the signal aborts first. The work itself goes on. */
export async function within<T>(ms: number, work: Promise<T>, signal?: AbortSignal): Promise<T | undefined> {
  const link = linkedAbort(signal)
  try {
    return await Promise.race([work, pause(ms, link.signal).then(() => undefined)])
  } finally {
    link.abort()
  }
}
