import { BullpenError } from '../../../protocol/core/errors.ts'
import { type Erasure, rewriteEvents } from '../../core/erasure.ts'
import { threadId } from '../../core/ids.ts'
import { messageRow } from '../../core/messages/records.ts'
import type { Tx } from '../../core/scope.ts'
import { indexDecision } from './index-decision.ts'
import { viewDecision } from './records.ts'

/** A decision stands when its text is erased, and is found by what is left of its thread. */
export async function eraseFromDecisions(tx: Tx, { message, by }: Erasure): Promise<string[]> {
  if (!message) return []
  const all = tx.db.selectFrom('decisions').selectAll('decisions')
  const own = await all.where('thread_id', '=', message.thread_id ?? 0).executeTakeFirst()
  if (own?.message_seq === message.seq) {
    const id = threadId.format(own.thread_id)
    if (by && by.role !== 'owner')
      throw new BullpenError('forbidden', `That is the decision of ${id}, which only an owner can erase.`)
    const { text, details, artifacts } = await viewDecision(tx, own.thread_id)
    await rewriteEvents(tx, { types: ['thread.decided'], seq: own.thread_id, ids: [id] }, (data) => {
      const { decision } = JSON.parse(data) as { decision: { threadId: string } }
      return decision.threadId === id ? JSON.stringify({ decision: { ...decision, text, details, artifacts } }) : data
    })
  }
  // A decision on a main line was indexed with the question that it answers.
  const answers = await all
    .innerJoin('messages', 'messages.seq', 'decisions.message_seq')
    .where('decisions.thread_id', '>', message.seq)
    .where('messages.reply_to', '=', message.seq)
    .execute()
  for (const lineage of new Set([...(own ? [own] : []), ...answers].map((row) => row.lineage))) {
    await tx.db.deleteFrom('decision_terms').where('lineage', '=', lineage).execute()
    for (const { thread_id, message_seq } of await all.where('lineage', '=', lineage).execute())
      await indexDecision(tx, lineage, await viewDecision(tx, thread_id), await messageRow(tx, message_seq))
  }
  return []
}
