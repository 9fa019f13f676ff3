import { randomBytes } from 'node:crypto'
import { sql } from 'kysely'
import { isoTime } from '../../../lib/time.ts'
import { BullpenError } from '../../../protocol/core/errors.ts'
import { nameKey, suggest } from '../../../protocol/core/names.ts'
import { HubEvent } from '../../../protocol/events.ts'
import type { operations } from '../../../protocol/features/webhooks/index.ts'
import { ALERTS, formatFor, type Webhook } from '../../../protocol/features/webhooks/webhook.ts'
import { OWNERS } from '../../core/audience.ts'
import { noteAct } from '../../core/audit.ts'
import type { Feature } from '../../core/feature.ts'
import { alert } from '../../core/messages/notices.ts'
import { reads, type Scope, type Tx, writes } from '../../core/scope.ts'
import { eraseFromOutbox } from './erase.ts'
import { enqueue, TEST_SEQ } from './gateway-api.ts'

/** Beyond the receiver's time: the sender looks once a second, and may have another request under way. */
const TEST_SLACK_SECONDS = 15

export const webhooks: Feature<typeof operations> = {
  operations: {
    'webhooks.add': writes(async (tx, caller, input) => {
      const name = nameKey(input.name)
      const url = checkedUrl(input.url)
      const events = checkedEvents(input.events ?? ALERTS)
      if ((await listWebhooks(tx)).some((webhook) => webhook.name === name)) {
        const hint = `Remove it first: \`bullpen webhook remove ${name}\`.`
        throw new BullpenError('conflict', `There is a webhook named ${name} already.`, hint)
      }
      const secret = `whsec_${randomBytes(32).toString('base64')}`
      const seq = tx.nextSeq()
      const terms = { url: url.href, format: input.format ?? formatFor(url), events: JSON.stringify(events) }
      await tx.db
        .insertInto('webhooks')
        .values({ name, secret, ...terms, owner_id: caller.id, seq, reported: 0 })
        .execute()
      tx.emit({ type: 'webhook.changed', webhook: name }, OWNERS, seq)
      noteAct(tx, caller, `added the webhook ${name}`)
      return { ...(await getWebhook(tx, name)), secret }
    }),

    'webhooks.list': reads(listWebhooks),

    'webhooks.remove': writes(async (tx, _caller, input) => {
      const webhook = await getWebhook(tx, input.name)
      await remove(tx, webhook.name)
      return webhook
    }),

    async 'webhooks.test'(call, input) {
      const { name } = await getWebhook(call.read(), input.name)
      const text = `This is a test of the webhook ${name}, by ${call.caller.name}.`
      const id = await call.write((tx) =>
        enqueue(tx, name, TEST_SEQ, { type: 'test', timestamp: isoTime(tx.now), text, data: {} }),
      )
      const waiting = call.until(
        call.read().settings.webhookTimeoutSeconds * 2 + TEST_SLACK_SECONDS,
        async ({ db }) => {
          const row = await db.selectFrom('outbox').select('outcome').where('id', '=', id).executeTakeFirst()
          return row ? (row.outcome ?? undefined) : 'the webhook was removed'
        },
      )
      const forget = () => call.write((tx) => tx.db.deleteFrom('outbox').where('id', '=', id).execute())
      const outcome = (await waiting.finally(forget)) ?? 'no hub sent it in time'
      return { name, ok: outcome === '', error: outcome || null }
    },
  },
  erase: eraseFromOutbox,
  async lockedOut(tx, member) {
    for (const { name } of await tx.db
      .selectFrom('webhooks')
      .select('name')
      .where('owner_id', '=', member.id)
      .execute()) {
      await remove(tx, name)
      await alert(
        tx,
        `The webhook ${name} was ${member.name}'s, and has been removed. If the team needs it, add it again.`,
      )
    }
  },
}

async function remove(tx: Tx, name: string): Promise<void> {
  await tx.db.deleteFrom('outbox').where('webhook', '=', name).execute()
  await tx.db.deleteFrom('webhooks').where('name', '=', name).execute()
  tx.emit({ type: 'webhook.changed', webhook: name }, OWNERS)
}

async function listWebhooks({ db }: Scope): Promise<Webhook[]> {
  const waiting = sql<number>`(select count(*) from outbox where webhook = webhooks.name and outcome is null)`
  const rows = await db.selectFrom('webhooks').selectAll().select(waiting.as('waiting')).orderBy('name').execute()
  return rows.map((row) => ({
    name: row.name,
    origin: new URL(row.url).origin,
    format: row.format,
    events: JSON.parse(row.events) as string[],
    waiting: row.waiting,
    lastSentAt: row.last_sent_at === null ? null : isoTime(row.last_sent_at),
    lastError: row.last_error,
  }))
}

async function getWebhook(scope: Scope, name: string): Promise<Webhook> {
  const all = await listWebhooks(scope)
  const found = all.find((webhook) => webhook.name === nameKey(name))
  if (found) return found
  const hint =
    suggest(
      name,
      all.map((webhook) => webhook.name),
    ) ?? '`bullpen webhook list` shows those that there are.'
  throw new BullpenError('not_found', `No webhook named "${name}".`, hint)
}

/** The address is not repeated in the error, since it can be a secret. */
function checkedUrl(text: string): URL {
  const url = URL.canParse(text.trim()) ? new URL(text.trim()) : undefined
  if (url && /^https?:$/.test(url.protocol)) return url
  throw new BullpenError('invalid_input', "A webhook's address must be an http:// or https:// URL.")
}

function checkedEvents(names: readonly string[]): string[] {
  const known = [...ALERTS, ...HubEvent.options.map(({ shape }) => shape.type.value)]
  const unknown = names.find((name) => !known.some((one) => one === name))
  if (unknown === undefined) return [...new Set(names)]
  const hint = suggest(unknown, known) ?? '`bullpen webhook events` lists them.'
  throw new BullpenError('invalid_input', `There is no event named "${unknown}".`, hint)
}
