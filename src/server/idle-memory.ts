import { Session } from 'node:inspector/promises'

const LOOK_MS = 5000
const IDLE_BELOW = 0.02
const WORTH_BYTES = 4 * 1024 * 1024

/**
 * Gives memory back once a long-lived process has gone quiet. After a burst of work V8 keeps some 50 MB of young
 * generation and garbage for as long as nothing forces a collection, and in an idle hub nothing does.
 */
export function shrinkWhenIdle(): void {
  let load = performance.eventLoopUtilization()
  let smallest = 0
  setInterval(async () => {
    const isIdle = performance.eventLoopUtilization(load).utilization < IDLE_BELOW
    if (isIdle && process.memoryUsage.rss() > smallest + WORTH_BYTES) {
      await collectGarbage()
      smallest = Number.POSITIVE_INFINITY
    }
    smallest = Math.min(smallest, process.memoryUsage.rss())
    load = performance.eventLoopUtilization()
  }, LOOK_MS).unref()
}

/** Unlike `gc()`, this also shrinks the heap. The session is within the process, and opens no port. */
async function collectGarbage(): Promise<void> {
  const session = new Session()
  session.connect()
  await session.post('HeapProfiler.collectGarbage').finally(() => session.disconnect())
}
