import { count } from '../../../lib/text.ts'
import type { AgentRow, MemberRow } from '../../../store/schema.ts'
import { MOVED } from '../deliveries/holds.ts'
import { move, openDeliveries } from '../deliveries/records.ts'
import { specOf } from '../hosts/agents.ts'
import { messageId } from '../ids.ts'
import type { Tx } from '../scope.ts'

const IDS_NAMED = 10

/**
 * What was asked of an agent in one place must not be done in another, so it waits until a person retries it.
 * Gives the words that say so, if there was any.
 */
export async function holdWhatWaited(tx: Tx, { id, name }: MemberRow, before: AgentRow): Promise<string[]> {
  const { cwd } = specOf(before)
  const asked: string[] = []
  for (const delivery of await openDeliveries(tx, id, ['pending', 'held']).execute()) {
    if (delivery.cause === 'digest') continue
    const pending = delivery.state === 'held' ? await move(tx, delivery, { step: 'unhold' }) : delivery
    await move(tx, pending, { step: 'hold', note: MOVED })
    asked.push(messageId.format(delivery.message_seq))
  }
  if (asked.length === 0) return []
  const ids = `${asked.slice(0, IDS_NAMED).join(', ')}${asked.length > IDS_NAMED ? ' and more' : ''}`
  return [
    `${name} had ${count(asked.length, 'message')} waiting from when it worked in ${cwd}, now held: ${ids}. ` +
      `To have one done in its new place: \`bullpen retry ${asked[0]}\`.`,
  ]
}
