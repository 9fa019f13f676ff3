import type { Output, Parsed } from '../../protocol/operations.ts'
import { messageId } from '../ids.ts'
import { sendOrAsk } from '../knowledge/room/ask.ts'
import type { Caller, Tx } from '../scope.ts'
import { isChatter, Lull, onSameTerms } from './lull.ts'
import { insertLike, modelOf } from './records.ts'
import { assertSmallEnough } from './send.ts'

/** Gives the same result as sending each in turn. During a lull, chatter is stored without asking the rules again. */
export async function sendMany(
  tx: Tx,
  caller: Caller,
  { messages }: Parsed<'messages.sendMany'>,
): Promise<Output<'messages.sendMany'>> {
  let lull = Lull.before(tx)
  const results: Output<'messages.sendMany'> = []
  for (let first = messages[0]; first; first = messages[results.length]) {
    const mayLull = caller.kind !== 'agent' && isChatter(first)
    const model = mayLull ? lull?.modelFor(caller, first) : undefined
    if (!model) {
      const sent = await sendOrAsk(tx, caller, first)
      results.push(sent)
      lull = mayLull && sent.deliveries.length === 0 ? (lull ?? new Lull()) : undefined
      lull?.note(caller, first, await modelOf(tx, messageId.parse(sent.id)))
      continue
    }

    const alike = [first]
    for (const next of messages.slice(results.length + 1)) {
      if (!onSameTerms(first, next) || !isChatter(next)) break
      alike.push(next)
    }
    for (const message of alike) assertSmallEnough(message)
    for (const id of await insertLike(tx, model, alike))
      results.push({ id, threadId: null, deliveries: [], warnings: [] })
  }
  tx.handOn(lull)
  return results
}
