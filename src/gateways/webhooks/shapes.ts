import { clip, inert } from '../../lib/text.ts'
import type { WebhookFormat, WebhookPayload } from '../../protocol/features/webhooks/webhook.ts'

const SLACK_CHARACTERS = 3000
const DISCORD_CHARACTERS = 2000
const SUPPRESS_EMBEDS = 4

/** The body of a request. What agents and members wrote can ping nobody, and cannot pass for markup. */
export function shape(format: WebhookFormat, payload: WebhookPayload): object {
  // A zero-width space breaks "@everyone" and "<@123>" for services that only imitate these two as well.
  const text = inert(payload.text).replaceAll('@', '@\u200b')
  switch (format) {
    case 'json':
      return payload
    case 'slack': {
      const escaped = text.replaceAll('&', '&amp;').replaceAll('<', '&lt;').replaceAll('>', '&gt;')
      const fitted = clip(escaped, SLACK_CHARACTERS).replace(/&[a-z]*…$/, '…')
      return { text: fitted, mrkdwn: false, unfurl_links: false, unfurl_media: false }
    }
    case 'discord': {
      const escaped = text.replace(/[\\*_~|[\]<]/g, '\\$&')
      return { content: clip(escaped, DISCORD_CHARACTERS), allowed_mentions: { parse: [] }, flags: SUPPRESS_EMBEDS }
    }
  }
}
