import { randomUUID } from 'node:crypto'
import { generateRequestDetails } from 'web-push'
import type { Client } from '../../client/client.ts'
import { Notices, type Phone, Phones } from '../../hub/features/notices/gateway-api.ts'
import { sha256 } from '../../lib/sha256.ts'
import { inert, oneLine } from '../../lib/text.ts'
import { BullpenError } from '../../protocol/core/errors.ts'
import { maskSecrets } from '../../protocol/core/secrets.ts'
import type { Pushed } from '../../protocol/features/browsers/browser.ts'
import { changesNeeds, loadNeeds } from '../../ui/model/need-sources.ts'
import { clientFor, newsOf } from '../acting.ts'
import type { GatewayContext } from '../gateway.ts'

const KEPT_SECONDS = 24 * 3600
const TIMEOUT_MS = 15_000
const RETRY_MS = 30_000
/** A push holds 4 kB. */
const IDS_LISTED = 40
/** Push services want a way to reach whoever sends, and Apple's refuses one on localhost. */
const CONTACT = 'mailto:bullpen@example.com'

type Shown = NonNullable<Pushed['show']>

/** Brings each phone's notifications into line with what waits for its person. */
export class Pusher {
  readonly #context: GatewayContext
  readonly #signal: AbortSignal
  readonly #hasNews: () => boolean
  /** The phones that have been told all that there is. */
  readonly #current = new Set<string>()
  readonly #retryAtMs = new Map<string, number>()

  constructor(context: GatewayContext, signal: AbortSignal) {
    this.#context = context
    this.#signal = signal
    this.#hasNews = newsOf(context.hub, (event) => changesNeeds(event) || event.type === 'delivery.changed', signal)
  }

  async tell(phones: Phone[]): Promise<void> {
    if (this.#hasNews()) this.#current.clear()
    const due = phones.filter(({ id }) => !this.#current.has(id) && Date.now() >= (this.#retryAtMs.get(id) ?? 0))
    await Promise.all(
      due.map((phone) =>
        this.#tellOne(phone).catch((error: unknown) => {
          this.#retryAtMs.set(phone.id, Math.max(this.#retryAtMs.get(phone.id) ?? 0, Date.now() + RETRY_MS))
          // The address of a subscription is a secret, and errors of `fetch` can quote it.
          const reason = error instanceof BullpenError ? error.message : 'The push service could not be reached.'
          this.#context.log.warn({ member: phone.caller.name, reason }, 'a push was not delivered')
        }),
      ),
    )
  }

  async #tellOne(phone: Phone): Promise<void> {
    const notices = this.#context.hub.gatewayApi(Notices)
    const [waiting, told] = [await waitingFor(clientFor(this.#context.hub, phone.caller)), await notices.of(phone.id)]
    const open = waiting.map(({ id }) => id).slice(-IDS_LISTED)
    for (const { id, need_id } of told.filter(({ need_id }) => !waiting.some((one) => one.id === need_id))) {
      // Safari ends a subscription after a few pushes that show nothing, so there it waits for the next one that does.
      if (!new URL(phone.subscription.endpoint).hostname.endsWith('.apple.com'))
        await this.#push(phone, need_id, { open })
      await notices.forget(id)
    }
    const untold = waiting.filter(({ id }) => !told.some(({ need_id }) => need_id === id))
    if (phone.isLooking && untold.length > 0) return
    for (const show of untold) {
      await this.#push(phone, show.id, { show, open })
      await notices.keep({ id: randomUUID(), recipient: phone.id, need_id: show.id, remote_id: null, facts: '{}' })
    }
    this.#current.add(phone.id)
  }

  /** A push takes the place of an undelivered one on the same topic, so a repeat or a withdrawal shows nothing twice. */
  async #push({ id, subscription, keys }: Phone, about: string, pushed: Pushed): Promise<void> {
    const { endpoint, headers, body } = generateRequestDetails(subscription, JSON.stringify(pushed), {
      vapidDetails: { subject: CONTACT, ...keys },
      TTL: KEPT_SECONDS,
      urgency: pushed.show ? 'high' : 'normal',
      topic: sha256(about).slice(0, 32),
    })
    const signal = AbortSignal.any([this.#signal, AbortSignal.timeout(TIMEOUT_MS)])
    const response = await fetch(endpoint, {
      method: 'POST',
      headers,
      body: body && new Uint8Array(body),
      signal,
      redirect: 'manual',
    })
    await response.body?.cancel()
    if (response.ok) return
    if (response.status === 404 || response.status === 410) await this.#context.hub.gatewayApi(Phones).remove(id)
    this.#retryAtMs.set(id, Date.now() + (Number(response.headers.get('retry-after')) || 0) * 1000)
    throw new BullpenError('unreachable', `The push service answered ${response.status}.`)
  }
}

/** The queue of the UIs, and the messages to the person whose senders wait for an answer. */
async function waitingFor(client: Client): Promise<Shown[]> {
  const { me } = await client.call('hub.info', {})
  const brief = (text: string) => inert(oneLine(maskSecrets(text), 200))
  const needs = (await loadNeeds(client, me)).map(({ id, from, title, change }) => ({
    ...{ id, title: brief(`${from} needs you`), body: brief(title) },
    link: change ? `#/changes/${change}` : `#/needs/${encodeURIComponent(id)}`,
  }))
  const asks = (await client.call('inbox.list', {})).flatMap(({ owed, message: { id, author, text } }) =>
    owed ? { id, title: `${author} asks you`, body: brief(text), link: `#/message/${id}` } : [],
  )
  return [...needs, ...asks]
}
