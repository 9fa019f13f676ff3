import type { BridgeRow } from '../../hub/features/bridges/gateway-api.ts'
import { Bridges } from '../../hub/features/bridges/gateway-api.ts'
import { pause } from '../../lib/signals.ts'
import { oneLine } from '../../lib/text.ts'
import { explain } from '../../protocol/core/errors.ts'
import { maskSecrets } from '../../protocol/core/secrets.ts'
import { BridgeSecrets, type ChatService } from '../../protocol/features/bridges/index.ts'
import { changesNeeds } from '../../ui/model/need-sources.ts'
import { newsOf } from '../acting.ts'
import type { GatewayContext } from '../gateway.ts'
import { takeIn } from './inbound.ts'
import { sendOut } from './outbound.ts'
import { showRequests } from './requests.ts'
import { isFinal, type OpenService, Refusal } from './service.ts'
import type { Sides } from './side.ts'

const SERVICES: Record<ChatService, () => Promise<OpenService>> = {
  slack: async () => (await import('./slack.ts')).slack,
  telegram: async () => (await import('./telegram.ts')).telegram,
}
const SEND_EVERY_MS = 300
const LONGEST_WAIT_MS = 60_000

/** Runs one bridge until the signal aborts. Whatever fails is noted for `bullpen bridge`, and tried again. */
export async function runBridge({ hub, log }: GatewayContext, row: BridgeRow, signal: AbortSignal): Promise<void> {
  const service = (await SERVICES[row.service]())(BridgeSecrets.parse(JSON.parse(row.secrets)), signal)
  const bridges = hub.gatewayApi(Bridges)
  const sides: Sides = { name: row.service, service, hub, bridges }
  let lastError = row.last_error

  async function note(error: unknown): Promise<void> {
    const last_error = error === undefined ? null : oneLine(maskSecrets(explain(error)), 400)
    if (last_error === lastError || signal.aborted) return
    lastError = last_error
    if (last_error) log.warn({ service: row.service, reason: last_error }, 'a bridge has trouble')
    await bridges.setHealth(row, { last_error }).catch(() => undefined)
  }

  /** Does it again and again, with longer pauses while it fails. It ends if the step gives true. */
  async function keepAt(pauseMs: number, step: () => Promise<unknown>): Promise<void> {
    for (let failures = 0, waitMs = 0; await pause(waitMs, signal); ) {
      try {
        if ((await step()) === true) return
        ;[failures, waitMs] = [0, pauseMs]
      } catch (error) {
        await note(error)
        const askedMs = error instanceof Refusal && (error.retryAfterSeconds ?? 0) * 1000
        waitMs = askedMs || Math.min(1000 * 2 ** failures++, LONGEST_WAIT_MS)
      }
    }
  }

  async function catchUp(): Promise<void> {
    await note(undefined)
    if (!service.missed) return
    const places = [...(await bridges.accounts(row.service)), ...(await bridges.routes(row.service))]
    for (const [chat, cursor] of new Map(places.map(({ chat, cursor }) => [chat, cursor]))) {
      if (!cursor) continue
      // A chat that the bot has been taken out of must not keep it from the others.
      const missed = await service
        .missed(chat, cursor, await bridges.takenFrom(row.service, chat))
        .catch((error: unknown) => (isFinal(error) ? note(error) : Promise.reject(error)))
      for (const news of missed || []) await takeIn(sides, news)
    }
  }

  await keepAt(0, async () => {
    await bridges.setHealth(row, { bot: await service.signIn(), last_error: null })
    lastError = null
    return true
  })

  const hasNews = newsOf(hub, (event) => changesNeeds(event) || event.type === 'bridge.changed', signal)
  let isBehind = false
  await Promise.all([
    keepAt(1000, () => service.listen((news) => takeIn(sides, news), catchUp)),
    keepAt(SEND_EVERY_MS, async () => {
      const failure = await sendOut(sides, signal)
      if (failure) await note(failure)
    }),
    keepAt(SEND_EVERY_MS, async () => {
      isBehind = hasNews() || isBehind
      if (!isBehind) return
      await confirmLinks(sides)
      const outcomes = await Promise.allSettled(
        (await bridges.accounts(row.service)).map((account) => showRequests(sides, account)),
      )
      // One account that refuses the bot must not slow the others. It is tried again at the next news.
      for (const outcome of outcomes)
        if (outcome.status === 'rejected')
          await (isFinal(outcome.reason) ? note(outcome.reason) : Promise.reject(outcome.reason))
      isBehind = false
    }),
  ])
}

async function confirmLinks({ bridges, service, name }: Sides): Promise<void> {
  for (const route of (await bridges.routes(name)).filter(({ title, error }) => title === null && error === null))
    await bridges.confirm(
      route,
      await service.findChat(route.chat).catch((error: unknown) => ({ error: explain(error) })),
    )
}
