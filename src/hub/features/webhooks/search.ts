import { sql } from 'kysely'
import { withoutSecrets } from '../../../protocol/core/secrets.ts'
import type { Alert, WebhookPayload } from '../../../protocol/features/webhooks/webhook.ts'
import { maySee } from '../../core/audience.ts'
import { loadEvents } from '../../core/feed.ts'
import type { Scope } from '../../core/scope.ts'
import { payloadsOf, SOURCES } from './alerts.ts'
import type { WebhookRow } from './tables.ts'

const EVENTS_PER_SEARCH = 100

/**
 * An agent's question to a person, or its answer to one or to a service once it waits for nobody else.
 * The message that brings an approval is left out, since the approval has an alert of its own.
 */
const FOR_PEOPLE = sql<boolean>`exists (
  select 1 from messages
  join members as author on author.id = messages.author_id and author.kind = 'agent'
  join deliveries on deliveries.message_seq = messages.seq
  join members as reader on reader.id = deliveries.member_id and reader.kind != 'agent'
  where messages.seq = events.seq and (
    messages.kind = 'message' and messages.intent = 'question' and deliveries.cause in ('mention', 'dm') and not exists (
      select 1 from approvals where approvals.member_id = author.id
      and replace(replace(approvals.messages, '[', ','), ']', ',') like '%,' || cast(messages.seq as text) || ',%'
    )
    or deliveries.cause = 'answer' and not exists (
      select 1 from deliveries as asked where asked.message_seq = messages.reply_to
      and asked.member_id = author.id and (asked.owed = 1 or asked.answer_seq > messages.seq)
    )
  )
)`

export interface Found {
  payloads: { seq: number; payload: WebhookPayload }[]
  /** How far the log has been searched. */
  seq: number
}

/** Searches the log, from where a webhook has got to and up to `head`, for what it has to be sent. */
export async function search(scope: Scope, webhook: WebhookRow, head: number): Promise<Found> {
  const wanted = JSON.parse(webhook.events) as string[]
  const types = wanted.flatMap((name) => SOURCES[name as Alert] ?? name)
  const rows = await scope.db
    .selectFrom('events')
    .selectAll()
    .select(sql<number>`case when ${FOR_PEOPLE} then 1 else 0 end`.as('for_people'))
    .where('seq', '>', webhook.seq)
    .where('seq', '<=', head)
    .where('type', 'in', types)
    .$if(!wanted.includes('message.posted'), (query) =>
      query.where((eb) => eb('type', '!=', 'message.posted').or(FOR_PEOPLE)),
    )
    .orderBy('seq')
    .limit(EVENTS_PER_SEARCH)
    .execute()
  const visible = rows.filter(({ audience }) => maySee({ id: webhook.owner_id, role: 'owner' }, audience))
  const eventOf = await loadEvents(scope, visible)
  const payloads = visible.flatMap((row) =>
    payloadsOf(eventOf(row), wanted, row.for_people === 1).map((payload) => ({
      seq: row.seq,
      payload: withoutSecrets(payload),
    })),
  )
  return { payloads, seq: rows[EVENTS_PER_SEARCH - 1]?.seq ?? head }
}
