import { z } from 'zod'
import { clip } from '../../../lib/text.ts'
import { addressOf } from '../../../protocol/core/address.ts'
import { quote } from '../../../protocol/core/envelope.ts'
import type { Decision } from '../../../protocol/features/decisions/decision.ts'
import { statusOf } from '../../../protocol/features/decisions/wording.ts'
import { text, tool } from '../tool.ts'
import { showMessages } from './read.ts'

const LINEAGES = 3
const DECISIONS = 15
const CHARACTERS_OF_A_DECISION = 1000

export const search = tool(
  'search',
  'Why is this so? Finds decisions by words, tag or file path, current first; then messages with all the words.',
  { query: z.string(), in: text, author: text, limit: z.number().optional() },
  async (member, input) => {
    const { query, author } = input
    const decisions = author ? [] : await member.call('decisions.why', { query, in: input.in, limit: LINEAGES })
    const messages = await member.call('messages.search', { limit: 10, ...input })
    const lines = decisions.slice(0, DECISIONS).map((decision) => showDecision(member.name, decision))
    return [...lines, showMessages(member, messages, '')].filter(Boolean).join('\n') || 'Nothing found.'
  },
)

export function showDecision(viewer: string, decision: Decision): string {
  const { threadId, title, messageId, author, decidedBy, decidedAt, supersedes, text, channel, dm } = decision
  return (
    `Decision ${threadId} (${statusOf(decision)}) ${quote(title)} in ${addressOf({ channel, dm }, viewer)}, ` +
    `${messageId} by ${author}, decided by ${decidedBy} on ${decidedAt.slice(0, 10)}` +
    `${supersedes ? `, replacing ${supersedes}` : ''}: ${quote(clip(text, CHARACTERS_OF_A_DECISION))}`
  )
}
