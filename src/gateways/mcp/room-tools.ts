import { z } from 'zod'
import { addressOf } from '../../protocol/address.ts'
import { quote } from '../../protocol/envelope.ts'
import { WakePolicy } from '../../protocol/fields.ts'
import type { Channel, Thread } from '../../protocol/records.ts'
import { type Member, required, tool } from './tool.ts'

const text = z.string().optional()

function showChannel({ name, wake, topic }: Channel): string {
  return `${name} (${wake ? `joined, wake: ${wake}` : 'not joined'})${topic ? ` topic: ${quote(topic)}` : ''}`
}

export const channels = tool(
  'channels',
  'List, join or leave channels, read or set a topic, or see who is in one (or on the team).',
  {
    action: z.enum(['list', 'join', 'leave', 'topic', 'who']),
    channel: text,
    topic: text,
    wake: WakePolicy.optional().describe('For join: what wakes you there'),
  },
  async (member, { action, channel: given, topic, wake }) => {
    if (action === 'list') return (await member.call('channels.list', {})).map(showChannel).join('\n')
    if (action === 'who') {
      const members = await (given ? member.call('channels.who', { channel: given }) : member.call('members.list', {}))
      const lines = members.map(
        ({ name, kind, presence }) => `${name} (${kind}${kind === 'agent' ? `, ${presence}` : ''})`,
      )
      return lines.join('\n') || 'Nobody.'
    }
    const channel = required(given, 'channel')
    if (action === 'join') return showChannel(await member.call('channels.join', { channel, wake }))
    if (action === 'leave') return showChannel(await member.call('channels.leave', { channel }))
    return showChannel(await member.call('channels.topic', { channel, topic }))
  },
)

function showThread(member: Member, thread: Thread): string {
  const tags = thread.tags.length > 0 ? ` tags: ${thread.tags.map(quote).join(' ')}` : ''
  return `${thread.id} ${quote(thread.title)} in ${addressOf(thread, member.name)} by ${thread.author}${tags}`
}

export const threads = tool(
  'threads',
  'List threads, or change the title or tags of one. To start one, send with a title.',
  {
    action: z.enum(['list', 'update']),
    in: text,
    tag: text,
    id: text,
    title: text,
    tags: z.array(z.string()).optional(),
  },
  async (member, { action, id, title, tags, ...filter }) => {
    if (action === 'update') {
      return showThread(member, await member.call('threads.update', { id: required(id, 'id'), title, tags }))
    }
    const found = await member.call('threads.list', { ...filter, limit: 30 })
    return found.map((thread) => showThread(member, thread)).join('\n') || 'No threads.'
  },
)
