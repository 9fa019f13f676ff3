import { z } from 'zod'
import { addressOf } from '../../../protocol/core/address.ts'
import { quote } from '../../../protocol/core/envelope.ts'
import type { Thread } from '../../../protocol/core/records.ts'
import type { Expert } from '../../../protocol/features/experts/index.ts'
import { type Member, required, text, tool } from '../tool.ts'
import { showDecision } from './search.ts'
import { showSent } from './send.ts'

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

function showExpert({ name, standing, subscribed, availability, evidence }: Expert): string {
  const decided = evidence.flatMap(({ threadId, status }) => (status === 'stands' ? threadId : [])).slice(0, 10)
  const facts = [`standing ${standing}`, subscribed ? availability : 'not subscribed', decided.join(' ')]
  return `${name} (${facts.filter(Boolean).join(', ')})`
}
