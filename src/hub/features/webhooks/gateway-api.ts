import { randomBytes } from 'node:crypto'
import { count } from '../../../lib/text.ts'
import type { Failure, Letter, WebhookPayload } from '../../../protocol/features/webhooks/webhook.ts'
import { lastSeq } from '../../../store/event-log.ts'
import { prepared } from '../../../store/prepared.ts'
import { OWNERS } from '../../core/audience.ts'
import { alert } from '../../core/messages/notices.ts'
import type { Access, Scope, Tx } from '../../core/scope.ts'
import { search } from './search.ts'

export const TEST_SEQ = 0

/** With nothing to send, a webhook's place in the log is moved on only when it is this far behind. */
const LAG_EVENTS = 1000
const SETTLE_MS = 2000

const allWebhooks = prepared((db) => db.selectFrom('webhooks').selectAll())

export async function enqueue(tx: Tx, webhook: string, seq: number, payload: WebhookPayload): Promise<string> {
  const id = `msg_${randomBytes(12).toString('hex')}`
  await tx.db
    .insertInto('outbox')
    .values({ id, webhook, seq, payload: JSON.stringify(payload), attempts: 0, due_at: tx.now })
    .execute()
  return id
}

/** What is to be sent to webhooks. It is filled from the event log, so no crash can lose an alert. */
export class Outbox {
  readonly #store: Access

  constructor(store: Access) {
    this.#store = store
  }

  /** Brings the outbox up to date with the log, and gives the names of the webhooks. */
  async fill(): Promise<string[]> {
    const { read, write } = this.#store
    const webhooks = await allWebhooks(read().db, {})
    const head = webhooks.length > 0 ? await lastSeq(read().db) : 0
    for (const webhook of webhooks.filter(({ seq }) => seq < head)) {
      const { payloads, seq } = await search(read(), webhook, head)
      if (payloads.length === 0 && seq === head && head - webhook.seq < LAG_EVENTS) continue
      await write(async (tx) => {
        const unmoved = tx.db.updateTable('webhooks').where('name', '=', webhook.name).where('seq', '=', webhook.seq)
        // Another hub may have got there first.
        if (!(await unmoved.set({ seq }).returning('name').executeTakeFirst())) return
        // Words may have been erased since the search.
        const fresh = payloads.length > 0 ? (await search(tx, webhook, seq)).payloads : []
        for (const one of fresh) await enqueue(tx, webhook.name, one.seq, one.payload)
      })
    }
    return webhooks.map(({ name }) => name)
  }

  /** Takes a webhook's oldest letter that is due. No hub gets it again before the attempt has had its time. */
  async take(webhook: string): Promise<Letter | undefined> {
    if (!(await nextDue(this.#store.read(), webhook))) return undefined
    return this.#store.write(async (tx) => {
      const row = await nextDue(tx, webhook)
      if (!row) return undefined
      const { id, url, secret, format, attempts } = row
      const due_at = tx.now + Math.ceil(tx.settings.webhookTimeoutSeconds * 1000) + SETTLE_MS
      await tx.db
        .updateTable('outbox')
        .set({ attempts: attempts + 1, due_at })
        .where('id', '=', id)
        .execute()
      return { id, webhook, url, secret, format, payload: JSON.parse(row.payload) as WebhookPayload }
    })
  }

  settle({ id, webhook }: Letter, failure: Failure | undefined): Promise<void> {
    return this.#store.write(async (tx) => {
      const row = await tx.db.selectFrom('outbox').select(['seq', 'attempts']).where('id', '=', id).executeTakeFirst()
      if (!row) return
      const health = failure
        ? { last_error: failure.error }
        : { last_error: null, last_sent_at: tx.now, reported: 0 as const }
      await tx.db.updateTable('webhooks').set(health).where('name', '=', webhook).execute()

      const letter = tx.db.updateTable('outbox').where('id', '=', id)
      if (row.seq === TEST_SEQ) {
        await letter.set({ outcome: failure?.error ?? '' }).execute()
        tx.emit({ type: 'webhook.changed', webhook }, OWNERS)
      } else if (failure && !failure.final && row.attempts < tx.settings.webhookAttempts) {
        await letter.set({ due_at: tx.now + retryInMs(tx, row.attempts, failure) }).execute()
      } else {
        await tx.db.deleteFrom('outbox').where('id', '=', id).execute()
        if (failure) await reportLoss(tx, webhook, `after ${count(row.attempts, 'attempt')}: ${failure.error}`)
      }
    })
  }
}

function nextDue({ db, now }: Scope, webhook: string) {
  return db
    .selectFrom('outbox')
    .innerJoin('webhooks', 'webhooks.name', 'outbox.webhook')
    .select(['id', 'payload', 'attempts', 'url', 'secret', 'format'])
    .where('webhook', '=', webhook)
    .where('due_at', '<=', now)
    .where('outcome', 'is', null)
    .orderBy('outbox.seq')
    .limit(1)
    .executeTakeFirst()
}

function retryInMs({ settings }: Scope, attempts: number, { retryAfterSeconds = 0 }: Failure): number {
  const seconds = Math.max(settings.webhookRetrySeconds * 2 ** (attempts - 1), retryAfterSeconds)
  return Math.ceil(Math.min(seconds, settings.webhookMaxRetrySeconds) * 1000)
}

/** Once until it works again: the notice is an event too, which that very webhook may have asked for. */
async function reportLoss(tx: Tx, webhook: string, how: string): Promise<void> {
  const unreported = tx.db.updateTable('webhooks').where('name', '=', webhook).where('reported', '=', 0)
  if (!(await unreported.set({ reported: 1 }).returning('name').executeTakeFirst())) return
  await alert(tx, `The webhook ${webhook} gave up an event ${how}. \`bullpen webhook test ${webhook}\` tries it now.`)
}
