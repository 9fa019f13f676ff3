import type { MemberRow, MessageRow } from '../../../store/schema.ts'
import { conversationAt, dmPeerId } from '../../core/channels/conversations.ts'
import { mentionsIn, resolveMentions } from '../../core/messages/mentioned.ts'
import { messagesIn } from '../../core/messages/records.ts'
import type { Scope } from '../../core/scope.ts'

/** Whether the hub took the message as a command or as an answer to an approval. A true answer wakes its asker. */
export async function wasCommand({ db }: Scope, message: MessageRow): Promise<boolean> {
  if (message.kind !== 'answer') return false
  const delivered = db.selectFrom('deliveries').select('id').where('message_seq', '=', message.seq).limit(1)
  return !(await delivered.executeTakeFirst())
}

/** The agents that wrote the message, were handed it, were shown it as context or have read past it. */
export async function readersOf(scope: Scope, message: MessageRow): Promise<MemberRow[]> {
  const { db, settings } = scope
  const next = await messagesIn(scope, message)
    .where('messages.seq', '>', message.seq)
    .orderBy('messages.seq')
    .limit(settings.contextMessages)
    .execute()
  const handed = await db
    .selectFrom('deliveries')
    .select('member_id')
    .where('message_seq', 'in', [message.seq, ...next.map(({ seq }) => seq)])
    .where('handovers', '>', 0)
    .execute()
  // One that joined later has a cursor past the message without having read it.
  const readPast = await db
    .selectFrom('cursors')
    .innerJoin('members', 'members.id', 'cursors.member_id')
    .select('member_id')
    .where('channel_id', '=', message.channel_id)
    .where('thread_id', 'in', [message.thread_id ?? 0, ...(message.main_line ? [0] : [])])
    .where('seq', '>=', message.seq)
    .where('members.created_at', '<=', message.created_at)
    .execute()
  const ids = [
    message.author_id,
    ...[...handed, ...readPast].map((row) => row.member_id),
    ...((await wasCommand(scope, message)) ? await commanded(scope, message) : []),
  ]
  return db
    .selectFrom('members')
    .selectAll()
    .where('id', 'in', ids)
    .where('kind', '=', 'agent')
    .orderBy('name')
    .execute()
}

/** A command has no delivery, but its note or reason is passed to the agent that it is about. */
async function commanded(scope: Scope, message: MessageRow): Promise<string[]> {
  const { channel } = await conversationAt(scope, message)
  const { members } = await resolveMentions(scope, mentionsIn({ text: message.text }), channel)
  const answered = await scope.db
    .selectFrom('approvals')
    .select('member_id')
    .where('closed_at', '=', message.created_at)
    .where('decided_by', '=', message.author_id)
    .execute()
  const peer = dmPeerId(channel, message.author_id)
  return [...members.map(({ id }) => id), ...answered.map((row) => row.member_id), ...(peer ? [peer] : [])]
}
