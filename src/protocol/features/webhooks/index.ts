import { z } from 'zod'
import { event } from '../../core/event.ts'
import { Id, Tag, Text } from '../../core/fields.ts'
import { OWNERS, operation, quick } from '../../core/operation.ts'
import { Webhook, WebhookFormat } from './webhook.ts'

export const operations = {
  'webhooks.add': operation(
    'Add a webhook, and give its signing secret this once',
    OWNERS,
    {
      name: Tag,
      url: Text.max(4000),
      format: WebhookFormat.optional().describe("By default Slack's or Discord's for their hosts, and else JSON"),
      events: z.array(Id).min(1).max(200).optional().describe('Alerts, or events of the log. By default every alert'),
    },
    Webhook.extend({ secret: z.string() }),
  ),
  'webhooks.list': quick('List the webhooks, with how each is doing', OWNERS, {}, z.array(Webhook)),
  'webhooks.remove': operation('Remove a webhook and its outbox', OWNERS, { name: Id }, Webhook),
  'webhooks.test': operation(
    'Send a webhook one test, and wait for the outcome',
    OWNERS,
    { name: Id },
    z.object({ name: z.string(), ok: z.boolean(), error: z.string().nullable() }),
  ),
}

export const events = [event('webhook.changed', { webhook: z.string() })]
