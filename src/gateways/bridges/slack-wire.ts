import { z } from 'zod'
import { clip } from '../../lib/text.ts'
import type { Outgoing } from './service.ts'

// Only the fields that we use.

export const SlackMessage = z.object({
  ts: z.string(),
  thread_ts: z.string().optional(),
  latest_reply: z.string().optional(),
  edited: z.object({ ts: z.string() }).optional(),
  subtype: z.string().optional(),
  user: z.string().optional(),
  bot_id: z.string().optional(),
  username: z.string().optional(),
  text: z.string().default(''),
  files: z
    .array(
      z.object({
        id: z.string().default(''),
        name: z.string().default('file'),
        size: z.number().default(0),
        url_private_download: z.string().optional(),
      }),
    )
    .default([]),
  metadata: z.object({ event_payload: z.object({ key: z.unknown().optional() }) }).optional(),
})
export type SlackMessage = z.infer<typeof SlackMessage>

export const MessageEvent = z.object({
  event: SlackMessage.extend({
    type: z.literal('message'),
    channel: z.string(),
    message: SlackMessage.optional(),
    previous_message: SlackMessage.optional(),
  }),
})

export const Press = z.object({
  type: z.literal('block_actions'),
  user: z.object({ id: z.string() }),
  channel: z.object({ id: z.string() }),
  actions: z.array(z.object({ value: z.string() })),
})

export const Page = z.object({
  response_metadata: z.object({ next_cursor: z.string().optional() }).optional(),
  messages: z.array(SlackMessage).default([]),
  channels: z
    .array(z.object({ id: z.string(), name: z.string().default(''), is_member: z.boolean().optional() }))
    .default([]),
})

export type Page = z.infer<typeof Page>

/** Slack's text has links and mentions in angle brackets, and three escapes. */
export function plainText(text: string, bot: string): string {
  return text
    .replaceAll(`<@${bot}>`, '')
    .replace(/<([^<>|]+)(?:\|([^<>]*))?>/g, (_, target: string, label?: string) => {
      if (/^[@#!]/.test(target)) return label ?? target.slice(1)
      return !label || [target, target.replace(/^(https?:\/\/|mailto:|tel:)/, '')].includes(label)
        ? (label ?? target)
        : `${label} (${target})`
    })
    .replace(/&(lt|gt|amp);/g, (_, name: 'lt' | 'gt' | 'amp') => ({ lt: '<', gt: '>', amp: '&' })[name])
    .trim()
}

/** Plain text in a block is never read as markup. `text` is only for notifications, and is escaped for them. */
export function contentOf({ text, buttons = [] }: Outgoing) {
  const plain = (words: string) => ({ type: 'plain_text' as const, text: words, emoji: false })
  const elements = buttons.map(({ label, value }) => ({
    type: 'button' as const,
    text: plain(clip(label, 75)),
    value,
    action_id: value,
  }))
  return {
    text: text.replaceAll('&', '&amp;').replaceAll('<', '&lt;').replaceAll('>', '&gt;'),
    blocks: [
      { type: 'section' as const, text: plain(text) },
      ...(elements.length > 0 ? [{ type: 'actions' as const, elements }] : []),
    ],
    parse: 'none' as const,
  }
}
