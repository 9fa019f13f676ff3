import { z } from 'zod'
import { Envelopes } from '../../../protocol/core/envelope.ts'
import { BullpenError } from '../../../protocol/core/errors.ts'
import { type Member, tool } from '../tool.ts'

const PAGE = 20

export const inbox = tool(
  'inbox',
  'List what waits for you, and unread counts.',
  { ack: z.array(z.string()).optional().describe('Ids you are done with; only if nothing can wake you') },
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

export async function ack(member: Member, messageIds: string[]): Promise<void> {
  if (member.hosted) throw new BullpenError('invalid_input', 'Your host acks your messages when your turn ends.')
  const open = await member.call('inbox.list', { limit: 1000 })
  for (const { id } of open.filter(({ messageId, state }) => state === 'pending' && messageIds.includes(messageId))) {
    const { lease } = await member.call('deliveries.claim', { id })
    await member.call('deliveries.ack', { id, lease })
  }
}
