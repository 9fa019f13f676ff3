import type { WebhookPayload } from '../../../protocol/features/webhooks/webhook.ts'
import type { Erasure } from '../../core/erasure.ts'
import { loadEvents } from '../../core/feed.ts'
import type { Tx } from '../../core/scope.ts'
import { payloadsOf } from './alerts.ts'
import type { OutboxRow } from './tables.ts'

/** What waits is built again from its event, which has lost the words by now. What has been sent cannot be called back. */
export async function eraseFromOutbox(tx: Tx, erasure: Erasure): Promise<string[]> {
  const { message, since, scrub } = erasure
  if (!message || !erasure.by) return []
  const waiting = await tx.db.selectFrom('outbox').selectAll().where('seq', '>=', since.seq).execute()
  for (const row of waiting) {
    const mayHoldWords = row.seq === message.seq || scrub(row.payload) !== row.payload
    if (mayHoldWords) await rebuild(tx, row)
  }

  const past = await tx.db.selectFrom('webhooks').selectAll().where('seq', '>=', message.seq).orderBy('name').execute()
  const told = past.filter(({ name, events, last_sent_at }) => {
    const wasTried = waiting.some(({ webhook, attempts }) => webhook === name && attempts > 0)
    const mayCarryIt = erasure.readers.length > 0 || /"(message|thread)\./.test(events)
    return mayCarryIt && (wasTried || (last_sent_at ?? 0) >= since.at)
  })
  return told.map(({ name }) => `The webhook ${name} may have been sent it already.`)
}

async function rebuild(tx: Tx, { id, seq, payload }: OutboxRow): Promise<void> {
  const rows = await tx.db.selectFrom('events').selectAll().where('seq', '=', seq).execute()
  const [event] = rows.map(await loadEvents(tx, rows))
  const isGone = !event || (event.type === 'message.posted' && event.message.deletedAt)
  const [fresh] = isGone ? [] : payloadsOf(event, [(JSON.parse(payload) as WebhookPayload).type], true)
  if (fresh)
    await tx.db
      .updateTable('outbox')
      .set({ payload: JSON.stringify(fresh) })
      .where('id', '=', id)
      .execute()
  else await tx.db.deleteFrom('outbox').where('id', '=', id).execute()
}
