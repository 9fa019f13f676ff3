import type { Context, MiddlewareHandler } from 'hono'
import { Counter, collectDefaultMetrics, Gauge, Histogram, Registry } from 'prom-client'
import type { Hub } from '../../hub/core/hub.ts'
import { BullpenError } from '../../protocol/core/errors.ts'

const SECONDS = [0.001, 0.005, 0.025, 0.1, 0.5, 2.5, 10]

/** What /metrics shows. No label holds a name or anything else that a member chose. */
export function createMetrics(hub: Hub) {
  const registry = new Registry()
  const metric = (name: string, help: string, ...labelNames: string[]) => {
    return { name: `bullpen_${name}`, help, labelNames, registers: [registry] }
  }
  const requests = new Counter(metric('requests_total', 'Requests to this hub, by result', 'operation', 'code'))
  const durations = new Histogram({ ...metric('request_seconds', 'Time to answer', 'operation'), buckets: SECONDS })
  const storeUp = new Gauge(metric('store_up', 'Whether this hub can read the store'))
  const runsJobs = new Gauge(metric('on_duty', 'Whether this hub runs the periodic jobs'))
  const seq = new Gauge(metric('log_seq', 'The newest seq of the event log'))
  const members = new Gauge(metric('members', 'Members that are not archived'))
  const runners = new Gauge(metric('live_runners', 'Runners with a live heartbeat'))
  const deliveries = new Gauge(metric('deliveries', 'Deliveries that are not acked', 'state'))
  let watchesProcess = false

  return {
    contentType: registry.contentType,
    streams: new Gauge(metric('event_streams', 'Open event streams on this hub')),
    slowReaders: new Counter(metric('slow_readers_total', 'Event streams closed for not being read')),

    /** Middleware that times and counts requests under the name that `nameOf` gives. */
    measure(nameOf: (context: Context) => string): MiddlewareHandler {
      return async (context, next) => {
        const operation = nameOf(context)
        const stop = durations.startTimer({ operation })
        await next()
        requests.inc({ operation, code: context.error ? BullpenError.from(context.error).code : 'ok' })
        stop()
      }
    },

    async render(): Promise<string> {
      // Watching the event loop wakes the process a hundred times a second, which a laptop should be spared.
      if (!watchesProcess) collectDefaultMetrics({ register: registry })
      watchesProcess = true
      const stats = await hub.stats().catch(() => undefined)
      storeUp.set(stats ? 1 : 0)
      runsJobs.set(hub.runsJobs ? 1 : 0)
      if (stats) {
        seq.set(stats.seq)
        members.set(stats.members)
        runners.set(stats.liveRunners)
        for (const [state, count] of Object.entries(stats.deliveries)) deliveries.set({ state }, count)
      }
      return registry.metrics()
    },
  }
}

export type Metrics = ReturnType<typeof createMetrics>
