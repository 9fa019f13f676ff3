import { prepared } from '../../../store/prepared.ts'
import type { Db, MemberRow, MessageRow } from '../../../store/schema.ts'
import { placeOf } from '../channels/conversations.ts'
import type { Conversation, Placed, Wake } from '../message-types.ts'
import type { Scope, Tx } from '../scope.ts'

/** However long the lines keep coming, a wake waits no more than this many pauses. */
const LONGEST_PASTE = 12

function pauseMs({ settings }: Scope): number {
  return Math.ceil(settings.pasteSeconds * 1000)
}

interface Paste extends Placed {
  authorId: string
  now: number
}

/** The deliveries of this author's last lines here that are still waiting for more. */
function settling(db: Db, { channel_id, thread_id, authorId, now }: Paste) {
  return db
    .selectFrom('deliveries')
    .innerJoin('messages', 'messages.seq', 'deliveries.message_seq')
    .where((eb) => eb('deliveries.settling', '=', eb.lit(1)))
    .where('deliveries.due_at', '>', now)
    .where('deliveries.state', '=', 'pending')
    .where('deliveries.attempts', '=', 0)
    .where('deliveries.channel_id', '=', channel_id)
    .where('deliveries.thread_id', 'is not distinct from', thread_id)
    .where('messages.author_id', '=', authorId)
}

const awaitingMore = prepared((db, paste: Paste) =>
  settling(db, paste)
    .innerJoin('members', 'members.id', 'deliveries.member_id')
    .selectAll('members')
    .select(['deliveries.intent', 'deliveries.rights'])
    // In any other order, SQLite reads every delivery that there ever was.
    .orderBy('deliveries.due_at')
    .orderBy('deliveries.id'),
)

/** The agents for whom this line goes on from the one before, on the same terms, so that they get both in one turn. */
export async function pastedTo(scope: Scope, author: MemberRow, conversation: Conversation): Promise<Wake[]> {
  const rows = await awaitingMore(scope.db, { authorId: author.id, now: scope.now, ...placeOf(conversation) })
  const latest = new Map(rows.map((row) => [row.id, row]))
  return [...latest.values()].map(({ intent, rights, ...member }) => ({
    member,
    cause: 'follow-up',
    intent,
    rights,
    asked: intent !== 'fyi',
  }))
}

/** Makes a line's wakes, and those of the lines before it, wait a moment for the next. */
export async function awaitMoreLines(
  tx: Tx,
  message: MessageRow,
  conversation: Conversation,
  wakes: Wake[],
): Promise<void> {
  const agents = wakes
    .filter(({ member, cause }) => member.kind === 'agent' && cause !== 'digest')
    .map(({ member }) => member.id)
  if (agents.length === 0) return
  const earlier = await settling(tx.db, { ...placeOf(conversation), authorId: message.author_id, now: tx.now })
    .select(['deliveries.id', 'deliveries.created_at'])
    .execute()
  const startedAt = Math.min(tx.now, ...earlier.map((row) => row.created_at))
  const due_at = Math.min(tx.now + pauseMs(tx), startedAt + LONGEST_PASTE * pauseMs(tx))
  const waiting = tx.db.updateTable('deliveries').set({ due_at, settling: 1 })
  await waiting.where('message_seq', '=', message.seq).where('member_id', 'in', agents).execute()
  const earlierIds = earlier.map((row) => row.id)
  if (earlier.length > 0) await waiting.where('id', 'in', earlierIds).execute()
}
