import { z } from 'zod'
import { describeContext } from '../../../protocol/core/context-wording.ts'
import { text, tool } from '../tool.ts'

export const context = tool(
  'context',
  'See how full your context is; or, when this turn ends, compact it, clear it or hand off to a fresh session.',
  { action: z.enum(['usage', 'compact', 'clear', 'handoff']), keep: text.describe('What the summary must keep') },
  async (member, { action, keep }) => {
    if (action !== 'handoff') return describeContext(action, await member.call('agents.context', { action, keep }))
    const { threadId } = await member.call('handoffs.request', {})
    return `End this turn. You will then be asked to write your handoff into ${threadId}.`
  },
)
