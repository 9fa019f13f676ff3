import type { Hub } from '../../hub/core/hub.ts'
import { Outbox } from '../../hub/features/webhooks/gateway-api.ts'
import type { Log } from '../../lib/log.ts'
import { pause } from '../../lib/signals.ts'
import { hasCode } from '../../protocol/core/errors.ts'
import type { Settings } from '../../protocol/settings.ts'
import type { Gateway, RunningGateway } from '../gateway.ts'

const INTERVAL_MS = 1000

export const webhooks: Gateway = { start: async ({ hub, settings, log }) => sendWebhooks(hub, settings, log) }

/** Empties the outbox while this hub runs the periodic jobs. Each webhook has its own queue, so a slow one delays no other. */
export function sendWebhooks(hub: Hub, settings: Settings, log: Log, intervalMs = INTERVAL_MS): RunningGateway {
  const stopping = new AbortController()
  const { signal } = stopping
  const outbox = hub.gatewayApi(Outbox)
  const draining = new Map<string, Promise<void>>()
  // The hub itself reports a store that is away.
  const complain = (error: unknown) =>
    hasCode(error, 'storage_failed', 'unavailable') ? undefined : log.error({ err: error }, 'sending webhooks failed')

  async function drain(webhook: string): Promise<void> {
    while (!signal.aborted) {
      const letter = await outbox.take(webhook)
      if (!letter) return
      const { post } = await import('./post.ts')
      const failure = await post(letter, settings.webhookTimeoutSeconds, signal)
      if (failure && signal.aborted) return
      if (failure) log.warn({ webhook, reason: failure.error }, 'a webhook was not delivered')
      await outbox.settle(letter, failure)
      // A receiver that is down or busy is not sent its whole backlog.
      if (failure) return
    }
  }

  async function run(): Promise<void> {
    while (await pause(intervalMs, signal)) {
      const waiting = hub.runsJobs ? await outbox.fill().catch(complain) : undefined
      for (const webhook of waiting ?? []) {
        if (draining.has(webhook)) continue
        const done = () => draining.delete(webhook)
        draining.set(webhook, drain(webhook).catch(complain).finally(done))
      }
    }
  }

  const running = run()
  return {
    async close() {
      stopping.abort()
      await running
      await Promise.all(draining.values())
    },
  }
}
