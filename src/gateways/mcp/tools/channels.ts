import { z } from 'zod'
import { inert } from '../../../lib/text.ts'
import { quote } from '../../../protocol/core/envelope.ts'
import { BullpenError, hasCode } from '../../../protocol/core/errors.ts'
import { WakePolicy } from '../../../protocol/core/fields.ts'
import type { Channel } from '../../../protocol/core/records.ts'
import type { Notes } from '../../../protocol/features/notes/index.ts'
import { type Member, required, text, tool } from '../tool.ts'

function showChannel({ name, wake, topic }: Channel): string {
  return `${name} (${wake ? `joined, wake: ${wake}` : 'not joined'})${topic ? ` topic: ${quote(topic)}` : ''}`
}

export const channels = tool(
  'channels',
  "Channels, their topics and who is in them (or on the team). notes reads a channel's shared page; with text and the version read, it replaces it.",
  {
    action: z.enum(['list', 'join', 'leave', 'topic', 'who', 'notes']),
    channel: text,
    topic: text,
    wake: WakePolicy.optional(),
    text,
    version: z.number().optional(),
  },
  async (member, { action, channel: given, topic, wake, text, version }) => {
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
    if (action === 'topic') return showChannel(await member.call('channels.topic', { channel, topic }))
    if (text === undefined) return showNotes(await member.call('notes.read', { channel }))
    return writeNotes(member, { channel, text, version: version ?? 0 })
  },
)

async function writeNotes(member: Member, page: { channel: string; text: string; version: number }): Promise<string> {
  try {
    const { channel, version } = await member.call('notes.write', page)
    return `The notes of ${channel} are at version ${version}.`
  } catch (error) {
    if (!hasCode(error, 'conflict')) throw error
    // The hint is the bare page, which a model must see inside its envelope.
    const current = await member.call('notes.read', { channel: page.channel })
    throw new BullpenError('conflict', error.message, showNotes(current))
  }
}

/** The page is shown as written, so that it can be edited and written back. The random tag keeps it from closing itself. */
function showNotes({ channel, version, text }: Notes): string {
  const tag = `notes-${crypto.randomUUID().slice(0, 8)}`
  return `<${tag} channel=${quote(channel)} version="${version}">\n${inert(text)}\n</${tag}>`
}
