import { z } from 'zod'
import { addressOf } from '../../protocol/core/address.ts'
import { quote } from '../../protocol/core/envelope.ts'
import { BullpenError, hasCode } from '../../protocol/core/errors.ts'
import { WakePolicy } from '../../protocol/core/fields.ts'
import type { Channel, Thread } from '../../protocol/core/records.ts'
import { showDecision, showExpert, showNotes } from './knowledge-wording.ts'
import { showSent } from './message-tools.ts'
import { type Member, required, tool } from './tool.ts'

const text = z.string().optional()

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

function showThread(member: Member, thread: Thread): string {
  const { id, title, author, tags, state, summary, supersededBy, underReview } = thread
  const facts = [
    `${id} ${quote(title)} in ${addressOf(thread, member.name)} by ${author}`,
    tags.length > 0 && `tags: ${tags.map(quote).join(' ')}`,
    state !== 'open' &&
      `(${supersededBy ? `superseded by ${supersededBy}` : state}${underReview ? ', under review' : ''})`,
    summary && quote(summary),
  ]
  return facts.filter(Boolean).join(' ')
}

export const threads = tool(
  'threads',
  'To start a thread, send with a title. decide locks one for good, with the message id as its decision; split revisits one; close takes a summary as text. subscribe to a tag to get its questions.',
  {
    action: z.enum([
      'list',
      'update',
      'decide',
      'split',
      'close',
      'reopen',
      'subscribe',
      'unsubscribe',
      'pass',
      'experts',
    ]),
    in: text,
    tag: text,
    id: text,
    title: text,
    tags: z.array(z.string()).optional(),
    text,
  },
  async (member, { action, id: given, title, tags, text, ...filter }) => {
    const id = () => required(given, 'id')
    const tag = () => required(filter.tag, 'tag')
    switch (action) {
      case 'list': {
        const found = await member.call('threads.list', { ...filter, limit: 30 })
        return found.map((thread) => showThread(member, thread)).join('\n') || 'No threads.'
      }
      case 'update':
        return showThread(member, await member.call('threads.update', { id: id(), title, tags }))
      case 'decide':
        return showDecision(member.name, await member.call('threads.decide', { message: id(), title, tags }))
      case 'split':
        return showSent(await member.call('threads.split', { thread: id(), text: required(text, 'text'), title, tags }))
      case 'close':
        return showThread(member, await member.call('threads.close', { id: id(), summary: required(text, 'text') }))
      case 'reopen':
        return showThread(member, await member.call('threads.reopen', { id: id() }))
      case 'subscribe':
      case 'unsubscribe':
        return `You are ${action}d: ${quote((await member.call(`tags.${action}`, { tag: tag() })).tag)}.`
      case 'pass': {
        const { next } = await member.call('tags.pass', { message: id() })
        return next ? `Passed on to ${next.member}.` : 'Passed. Nobody else is asked.'
      }
      case 'experts':
        return (await member.call('experts.list', { tag: tag() })).map(showExpert).join('\n') || 'Nobody.'
    }
  },
)
