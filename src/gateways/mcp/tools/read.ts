import { z } from 'zod'
import { clipped, Envelopes } from '../../../protocol/core/envelope.ts'
import type { Message } from '../../../protocol/core/records.ts'
import { type Member, text, tool } from '../tool.ts'

const PAGE = 20
const CHARACTERS_IN_A_LIST = 2000

export const read = tool(
  'read',
  'Read what is unread in a conversation, or else its latest messages.',
  {
    in: z.string().describe('#channel, @member, thread id or message id'),
    before: text.describe('Message id'),
    limit: z.number().optional(),
  },
  async (member, { limit = PAGE, ...where }) => {
    if (/^m\d+$/.test(where.in))
      return new Envelopes(member.name).wrap(await member.call('messages.get', { id: where.in }))
    const unread = where.before ? [] : await member.call('messages.list', { in: where.in, unread: true, limit })
    if (unread.length === limit) return `${showMessages(member, unread, '')}\nThere may be more unread: read again.`
    const messages = unread.length > 0 ? unread : await member.call('messages.list', { ...where, limit })
    return showMessages(member, messages, 'No messages.')
  },
)

export function showMessages(member: Member, messages: Message[], none: string): string {
  const envelopes = new Envelopes(member.name)
  const shown = messages.map((message) => {
    const text = clipped(message.text, CHARACTERS_IN_A_LIST)
    const details = message.details && clipped(message.details, CHARACTERS_IN_A_LIST)
    const cut = text !== message.text || details !== message.details ? 'read this id for all of it' : undefined
    return envelopes.wrap({ ...message, text, details }, { at: message.createdAt.slice(0, 16), cut })
  })
  return shown.join('\n') || none
}
