import type { DeliveryRow } from '../../../store/schema.ts'
import { hooks } from '../feature.ts'
import type { Scope } from '../scope.ts'

/** About a quarter of a small context window. One message over it still gets a turn. */
const CHARACTERS_PER_CLAIM = 120_000

/**
 * Which of the waiting deliveries can be answered together with those in the turn, and fit into one briefing.
 * An answer wakes each asker once, so it cannot take one back to two conversations, or to two sets of rights.
 */
export async function fitTogether(scope: Scope, inTurn: DeliveryRow[], waiting: DeliveryRow[]): Promise<DeliveryRow[]> {
  if (inTurn.length + waiting.length < 2) return waiting
  const seqs = [...inTurn, ...waiting].map((delivery) => delivery.message_seq)
  const rows = await scope.db
    .selectFrom('messages')
    .leftJoin('turns', 'turns.id', 'messages.turn_id')
    .select(['seq', 'author_id', 'messages.chain', 'turns.channel_id', 'turns.thread_id', 'turns.rights'])
    .select((eb) => [
      eb.fn<number>('length', ['text']).as('text'),
      eb.fn<number | null>('length', ['details']).as('details'),
    ])
    .where('seq', 'in', seqs)
    .execute()
  const messages = new Map(rows.map((row) => [row.seq, row]))
  const askedFrom = new Map<string, string>()

  const agrees = ({ message_seq, owed }: DeliveryRow): boolean => {
    const message = messages.get(message_seq)
    if (!owed || !message?.channel_id) return true
    const from = `${message.channel_id} ${message.thread_id} ${message.rights}`
    if (!askedFrom.has(message.author_id)) askedFrom.set(message.author_id, from)
    return askedFrom.get(message.author_id) === from
  }
  let characters = 0
  const fits = ({ message_seq }: DeliveryRow, index: number): boolean => {
    const message = messages.get(message_seq)
    characters += (message?.text ?? 0) + (message?.details ?? 0)
    return index === 0 || characters <= CHARACTERS_PER_CLAIM
  }
  const apart = (await Promise.all(hooks(scope, 'chainsApart').map((hook) => hook(scope)))).flat()
  const chainOf = (seq = 0) => messages.get(seq)?.chain ?? 0
  const mayJoin = ({ message_seq }: DeliveryRow) =>
    !apart.includes(chainOf(message_seq)) || chainOf(message_seq) === chainOf(seqs[0])
  for (const delivery of inTurn) agrees(delivery)
  return waiting.filter(mayJoin).filter(agrees).filter(fits)
}
