import type { Output, Parsed } from '../../protocol/operations/index.ts'
import { mayAnswerApproval } from '../approvals/replies.ts'
import { messageId } from '../ids.ts'
import { sendOrAsk } from '../knowledge/room/ask.ts'
import type { Caller, Tx } from '../scope.ts'
import { mentionsIn } from './mentioned.ts'
import { insertLike } from './records.ts'
import { assertSmallEnough } from './send.ts'

type Send = Parsed<'messages.send'>

const PLAIN_FIELDS = new Set(['to', 'text', 'intent', 'irc', 'pasted'])

/** A message to a channel that has only text, addresses nobody and cannot be the answer to an approval. */
function isChatter(input: Send): boolean {
  const isPlain = Object.entries(input).every(([field, value]) => value === undefined || PLAIN_FIELDS.has(field))
  return (
    isPlain && input.to?.startsWith('#') === true && mentionsIn(input).length === 0 && !mayAnswerApproval(input.text)
  )
}

/**
 * Gives the same result as sending each in turn. Once a person's chatter has woken nobody, more of it straight after
 * in that channel cannot either, so that is stored at one stroke without asking the rules again.
 */
export async function sendMany(
  tx: Tx,
  caller: Caller,
  { messages }: Parsed<'messages.sendMany'>,
): Promise<Output<'messages.sendMany'>> {
  const results: Output<'messages.sendMany'> = []
  for (let first = messages[0]; first; first = messages[results.length]) {
    const sent = await sendOrAsk(tx, caller, first)
    results.push(sent)
    if (caller.kind === 'agent' || sent.deliveries.length > 0 || !isChatter(first)) continue

    const { to, intent } = first
    const rest = messages.slice(results.length)
    const end = rest.findIndex((next) => next.to !== to || next.intent !== intent || !isChatter(next))
    const alike = end < 0 ? rest : rest.slice(0, end)
    for (const message of alike) assertSmallEnough(message)
    for (const seq of await insertLike(tx, messageId.parse(sent.id), alike)) {
      results.push({ id: messageId.format(seq), threadId: null, deliveries: [], warnings: [] })
    }
  }
  return results
}
