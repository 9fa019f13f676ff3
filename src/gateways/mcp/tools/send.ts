import { z } from 'zod'
import { Envelopes } from '../../../protocol/core/envelope.ts'
import { BullpenError } from '../../../protocol/core/errors.ts'
import { Intent } from '../../../protocol/core/fields.ts'
import { LIMITS, TOO_MANY_ATTACHMENTS } from '../../../protocol/core/limits.ts'
import type { Output } from '../../../protocol/operations.ts'
import { type Member, text, tool } from '../tool.ts'
import { ack } from './inbox.ts'

export const send = tool(
  'send',
  'Post a message. @name in it wakes that member. After asking, end your turn: the answer will wake you.',
  {
    to: text.describe('#channel, @member or thread id'),
    text: z.string(),
    intent: Intent.optional().describe('Only task (default) may change files; fyi gets no answer'),
    replyTo: text.describe('Message id that this answers, in place of your final text'),
    title: text.describe('Starts a thread'),
    tags: z.array(z.string()).optional().describe('A question for nobody goes to their subscriber'),
    details: text,
    action: text.describe('What to do'),
    artifacts: z.array(z.string()).optional().describe('Paths or URLs'),
    attach: z.array(z.string()).optional().describe('Files'),
    wait: z.number().optional().describe('Seconds to wait; only if nothing can wake you'),
  },
  async (member, { wait, attach = [], ...message }) => {
    if (attach.length > LIMITS.attachments) throw new BullpenError('limit_exceeded', TOO_MANY_ATTACHMENTS)
    const attachments: string[] = []
    for (const path of attach) attachments.push((await member.call('attachments.take', { path })).id)
    const sent = await member.call('messages.send', { ...message, attachments })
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
