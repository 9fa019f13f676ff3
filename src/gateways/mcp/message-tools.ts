import { z } from 'zod'
import { clip } from '../../lib/text.ts'
import { Envelopes } from '../../protocol/core/envelope.ts'
import { BullpenError } from '../../protocol/core/errors.ts'
import { Intent } from '../../protocol/core/fields.ts'
import type { Message } from '../../protocol/core/records.ts'
import type { Output } from '../../protocol/operations.ts'
import { showDecision } from './knowledge-wording.ts'
import { type Member, tool } from './tool.ts'

const text = z.string().optional()
const texts = z.array(z.string()).optional()
const number = z.number().optional()

const PAGE = 20
const LINEAGES = 3
const DECISIONS = 15
const CHARACTERS_IN_A_LIST = 2000

function show(member: Member, messages: Message[], none: string): string {
  const envelopes = new Envelopes(member.name)
  const shown = messages.map((message) => {
    const text = clip(message.text, CHARACTERS_IN_A_LIST)
    const details = message.details && clip(message.details, CHARACTERS_IN_A_LIST)
    const cut = text !== message.text || details !== message.details ? 'read this id for all of it' : undefined
    return envelopes.wrap({ ...message, text, details }, { at: message.createdAt.slice(0, 16), cut })
  })
  return shown.join('\n') || none
}

export const send = tool(
  'send',
  'Post a message. @name in the text wakes that member. After asking, end your turn: the answer will wake you.',
  {
    to: text.describe('#channel, @member or thread id'),
    text: z.string(),
    intent: Intent.optional().describe('Default task. Only a task may change files; fyi gets no answer'),
    replyTo: text.describe('Message id: this is your answer to it, in place of your final text'),
    title: text.describe('Starts a thread'),
    tags: texts.describe('A question that names nobody goes to their best subscriber'),
    details: text,
    action: text.describe('What the reader should do'),
    artifacts: texts.describe('Paths or URLs'),
    wait: number.describe('Seconds to wait for the answer; only if nothing can wake you'),
  },
  async (member, { wait, ...message }) => {
    const sent = await member.call('messages.send', message)
    if (!wait || sent.deliveries.length === 0) return showSent(sent)
    return `${showSent(sent)}\n${await waitForAnswer(member, sent.id, wait)}`
  },
)

export function showSent({ id, threadId, deliveries, warnings }: Output<'messages.send'>): string {
  return [
    `Sent ${id}${threadId ? ` in ${threadId}` : ''}.${deliveries.length === 0 ? ' It wakes nobody.' : ''}`,
    ...deliveries.map(({ member, state, reason }) => `${member}: ${state} (${reason})`),
    ...warnings,
  ].join('\n')
}

/** The message has been sent by now, so a refusal to wait must not look like a failure to send. */
async function waitForAnswer(member: Member, id: string, seconds: number): Promise<string> {
  if (member.hosted) return 'End your turn: the answer will wake you.'
  const { answer } = await member.call('messages.wait', { id, seconds: Math.min(Math.max(seconds, 1), 600) })
  if (!answer) return 'No answer yet. It will be in your inbox.'
  await ack(member, [answer.id])
  return new Envelopes(member.name).wrap(answer)
}

export const read = tool(
  'read',
  'Read what is unread in a conversation, or else its latest messages.',
  {
    in: z.string().describe('#channel, @member, thread id or message id'),
    before: text.describe('Message id'),
    limit: number,
  },
  async (member, { limit = PAGE, ...where }) => {
    if (/^m\d+$/.test(where.in))
      return new Envelopes(member.name).wrap(await member.call('messages.get', { id: where.in }))
    const unread = where.before ? [] : await member.call('messages.list', { in: where.in, unread: true, limit })
    if (unread.length === limit) return `${show(member, unread, '')}\nThere may be more unread: read again.`
    const messages = unread.length > 0 ? unread : await member.call('messages.list', { ...where, limit })
    return show(member, messages, 'No messages.')
  },
)

export const inbox = tool(
  'inbox',
  'List the messages that wait for you, and unread counts.',
  { ack: texts.describe('Message ids you are done with; only if nothing can wake you') },
  async (member, input) => {
    if (input.ack?.length) await ack(member, input.ack)
    const envelopes = new Envelopes(member.name)
    const open = await member.call('inbox.list', { limit: PAGE })
    const unread = await member.call('messages.unread', {})
    return [
      open.map(({ message, intent, state }) => envelopes.wrap(message, { intent, state })).join('\n') ||
        'Nothing waits for you.',
      unread.length > 0
        ? `Unread: ${unread.map((place) => `${place.in} ${place.count}`).join(', ')}`
        : 'Nothing unread.',
    ].join('\n')
  },
)

async function ack(member: Member, messageIds: string[]): Promise<void> {
  if (member.hosted) throw new BullpenError('invalid_input', 'Your host acks your messages when your turn ends.')
  const open = await member.call('inbox.list', { limit: 1000 })
  for (const { id } of open.filter(({ messageId, state }) => state === 'pending' && messageIds.includes(messageId))) {
    const { lease } = await member.call('deliveries.claim', { id })
    await member.call('deliveries.ack', { id, lease })
  }
}

export const search = tool(
  'search',
  'Why is this so? Finds decisions by words, tag or file path, current first; then messages with all the words.',
  { query: z.string(), in: text, author: text, limit: number },
  async (member, input) => {
    const { query, author } = input
    const decisions = author ? [] : await member.call('decisions.why', { query, in: input.in, limit: LINEAGES })
    const messages = await member.call('messages.search', { limit: 10, ...input })
    const lines = decisions.slice(0, DECISIONS).map((decision) => showDecision(member.name, decision))
    return [...lines, show(member, messages, '')].filter(Boolean).join('\n') || 'Nothing found.'
  },
)
