import { inert } from '../../lib/text.ts'
import { bodyOf } from '../../protocol/core/envelope.ts'
import { Intent } from '../../protocol/core/fields.ts'
import type { Message } from '../../protocol/core/records.ts'
import { CLIENT_TAG } from '../../protocol/features/irc/form.ts'
import { gatewayFieldsOf } from '../../protocol/gateway-fields.ts'
import type { Tags } from './line.ts'

// How threads, intents and details appear on IRC: as prefixes that anyone can type, and as tags.

const PREFIX = /^\[(?:(t\d+)|(task|question|handoff|fyi)|thread: ([^\]\n]+))\] +(?=\S)/
const VENDOR = '+bullpen/'
const REPLY_TAGS = ['+draft/reply', '+reply']
/** Our tags share a line's 8,191 bytes with the sender's, and escaping can double them. */
const TAG_VALUE_BYTES = 350
export const ACTION_PREFIX = '/me '

export interface Markup {
  text: string
  thread?: string | undefined
  title?: string | undefined
  intent?: Intent | undefined
  details?: string | undefined
  action?: string | undefined
  replyTo?: string | undefined
}

export function clientTags(tags: Tags = {}): Record<string, string> {
  return Object.fromEntries(
    Object.entries(tags).flatMap(([key, value]) => (CLIENT_TAG.test(key) ? [[key, value ?? '']] : [])),
  )
}

/** The sender's tags that are not ours, which are relayed as they came. */
export function foreignTags(tags: Tags | undefined): Record<string, string> | undefined {
  const foreign = Object.entries(clientTags(tags)).filter(([key]) => !key.startsWith(VENDOR))
  return foreign.length > 0 ? Object.fromEntries(foreign) : undefined
}

export function readMarkup(typed: string, tags: Tags = {}): Markup {
  const tag = (name: string) => tags[VENDOR + name] || undefined
  const markup: Markup = {
    text: typed,
    thread: tag('thread'),
    title: tag('title'),
    intent: Intent.options.find((intent) => intent === tag('intent')),
    details: tag('details'),
    action: tag('action'),
    replyTo: REPLY_TAGS.map((name) => tags[name]).find((id) => /^m\d+$/.test(id ?? '')),
  }
  for (let match = PREFIX.exec(markup.text); match; match = PREFIX.exec(markup.text)) {
    markup.text = markup.text.slice(match[0].length)
    markup.thread = match[1] ?? markup.thread
    markup.intent = (match[2] as Intent | undefined) ?? markup.intent
    markup.title = match[3] ?? markup.title
  }
  return markup
}

/** Bold, colour and the like pass. Every other control character is shown as an escape, so no text can become a CTCP. */
export function printable(text: string): string {
  if (!/[\p{Cc}\p{Cf}]/u.test(text)) return text
  const formatting = ['\x02', '\x03', '\x04', '\x0f', '\x11', '\x16', '\x1d', '\x1e', '\x1f']
  return text.replace(/\r\n|[\p{Cc}\p{Cf}]/gu, (control) => (formatting.includes(control) ? control : inert(control)))
}

/** `everyLine` starts each line for a client that shows them as separate messages. */
export function writeMarkup(message: Message): { everyLine: string; firstLine: string; body: string } {
  const { threadId, title, intent, kind } = message
  const irc = gatewayFieldsOf(message)?.irc
  const showsIntent = kind === 'message' && intent !== 'task' && irc?.style !== 'notice'
  const firstLine = (title ? `[thread: ${title}] ` : '') + (showsIntent ? `[${intent}] ` : '')
  const body = irc?.style === 'action' ? bodyOf(message).replace(ACTION_PREFIX, '') : bodyOf(message)
  return { everyLine: threadId ? `[${threadId}] ` : '', firstLine: printable(firstLine), body: printable(body) }
}

export function markupTags(message: Message): Tags {
  const { threadId, title, intent, details, action, artifacts, replyTo } = message
  const ours = {
    thread: threadId,
    title,
    intent: intent === 'task' ? null : intent,
    details,
    action,
    artifacts: artifacts.join('\n'),
  }
  const tags: Tags = { '+draft/reply': replyTo ?? undefined, ...foreignTags(gatewayFieldsOf(message)?.irc?.tags) }
  for (const [name, value] of Object.entries(ours)) {
    if (value && Buffer.byteLength(value) <= TAG_VALUE_BYTES) tags[VENDOR + name] = value
  }
  return tags
}
