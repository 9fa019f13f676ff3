import { BullpenError } from '../../../protocol/core/errors.ts'
import type { Message } from '../../../protocol/core/records.ts'
import type { Parsed } from '../../../protocol/operations.ts'
import { lastSeq } from '../../../store/event-log.ts'
import { readable } from '../../core/channels/conversations.ts'
import { messageId } from '../../core/ids.ts'
import { selectMessages, toMessage } from '../../core/messages/records.ts'
import type { Caller, Scope } from '../../core/scope.ts'

export function timeOf(point: string): number {
  const time = /^\d{4}-\d\d-\d\dT/.test(point) ? Date.parse(point) : Number.NaN
  if (Number.isNaN(time))
    throw new BullpenError('invalid_input', `"${point}" is neither a message id nor an ISO 8601 time.`)
  return time
}

/** The last place in the log at or before a time. Times rise with `seq`, so halving finds it without another index. */
async function seqAt({ db }: Scope, time: number): Promise<number> {
  let [low, high] = [0, await lastSeq(db)]
  while (low < high) {
    const middle = Math.ceil((low + high) / 2)
    const next = await db
      .selectFrom('messages')
      .select(['seq', 'created_at'])
      .where('seq', '>=', middle)
      .orderBy('seq')
      .limit(1)
      .executeTakeFirst()
    if (next && next.created_at <= time) low = next.seq
    else high = middle - 1
  }
  return low
}

/** The last `seq` that is at or before a point. */
export function seqThrough(scope: Scope, point: string): Promise<number> | number {
  return messageId.matches(point) ? messageId.parse(point) : seqAt(scope, timeOf(point))
}

/** The last `seq` that is before a point. */
function seqBefore(scope: Scope, point: string): Promise<number> | number {
  return messageId.matches(point) ? messageId.parse(point) - 1 : seqAt(scope, timeOf(point) - 1)
}

export async function history(
  scope: Scope,
  caller: Caller,
  input: Parsed<'conversations.history'>,
): Promise<Message[]> {
  const conversation = await readable(scope, caller, input.in)
  if (!conversation) return []
  const page = async (after: number, through: number, newest: boolean, limit: number) => {
    const rows = await selectMessages(scope)
      .where('messages.channel_id', '=', conversation.channel.id)
      .where('messages.seq', '>', after)
      .where('messages.seq', '<=', through)
      .orderBy('messages.seq', newest ? 'desc' : 'asc')
      .limit(limit)
      .execute()
    return (newest ? rows.reverse() : rows).map(toMessage)
  }

  const { after, before, around, limit } = input
  const end = Number.MAX_SAFE_INTEGER
  if (around !== undefined) {
    const middle = await seqBefore(scope, around)
    const earlier = await page(0, middle, true, Math.floor(limit / 2))
    return [...earlier, ...(await page(middle, end, false, limit - earlier.length))]
  }
  const from = after === undefined ? 0 : await seqThrough(scope, after)
  const to = before === undefined ? end : await seqBefore(scope, before)
  if (after === undefined || before === undefined || from <= to) return page(from, to, input.newest, limit)
  return page(await seqThrough(scope, before), await seqBefore(scope, after), true, limit)
}
