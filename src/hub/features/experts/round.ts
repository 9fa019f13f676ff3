import { quote } from '../../../protocol/core/envelope.ts'
import { prepared } from '../../../store/prepared.ts'
import type { MessageRow } from '../../../store/schema.ts'
import { conversationAt, exactlyAt } from '../../core/channels/conversations.ts'
import { askersOf } from '../../core/deliveries/askers.ts'
import { deliverAgain } from '../../core/deliveries/create.ts'
import { move } from '../../core/deliveries/records.ts'
import { tell } from '../../core/deliveries/unanswered.ts'
import { whenDue } from '../../core/feature.ts'
import { messageId } from '../../core/ids.ts'
import { getMember } from '../../core/members.ts'
import type { Wake } from '../../core/message-types.ts'
import { messageRow, selectMessages } from '../../core/messages/records.ts'
import type { Scope, Tx } from '../../core/scope.ts'
import { expertsOn } from './experts.ts'
import type { TagQuestionRow } from './tables.ts'

const TIMED_OUT = 'no answer in time'

/** A question to a tag goes round its subscribers one at a time, until one answers. */
export interface Round {
  question: MessageRow
  tags: string[]
  asked: string[]
}

/** Brings the question to the best subscriber who has not had it. */
export async function askNext(tx: Tx, { question, tags, asked }: Round): Promise<Wake | undefined> {
  const next = (await expertsOn(tx, tags)).find(({ member, subscribed, availability }) => {
    const isNew = member.id !== question.author_id && !asked.includes(member.id)
    return subscribed && isNew && availability !== 'unavailable'
  })
  await endRound(tx, question.seq)
  if (!next) return undefined

  const { member } = next
  const seconds = member.kind === 'human' ? tx.settings.askHumanSeconds : tx.settings.askAgentSeconds
  const row = { tags: JSON.stringify(tags), asked: JSON.stringify([...asked, member.id]) }
  await tx.db
    .insertInto('tag_questions')
    .values({ message_seq: question.seq, ...row, due_at: tx.now + Math.ceil(seconds * 1000) })
    .execute()
  await tx.db
    .updateTable('subscriptions')
    .set({ asked_seq: question.seq })
    .where('member_id', '=', member.id)
    .where('tag', 'in', tags)
    .execute()
  const wake = { member, cause: 'tag', intent: 'question', rights: 'read', asked: true } as const
  await deliverAgain(tx, question, await conversationAt(tx, question), wake)
  return wake
}

export function nobodyTook({ question, tags, asked }: Round): string {
  const under = tags.map(quote).join(' or ')
  const why =
    asked.length > 0 ? `those asked under ${under} passed or ran out of time` : `no subscriber to ${under} is available`
  return `Nobody took ${messageId.format(question.seq)}: ${why}.`
}

export async function tellAsker(tx: Tx, question: MessageRow, text: string, wake = true): Promise<void> {
  const { seq, hop, chain } = question
  await tell(tx, wake ? await askersOf(tx, [seq]) : [], question, text, { hop, chain })
}

/** Moves on those of these questions that the member was asked under a tag, and gives the others. */
export async function passOn(tx: Tx, memberId: string, asks: number[]): Promise<number[]> {
  if (asks.length === 0) return []
  const rows = await tx.db.selectFrom('tag_questions').selectAll().where('message_seq', 'in', asks).execute()
  const held = rows.filter((row) => askedOf(row).at(-1) === memberId)
  for (const row of held) await goOn(tx, row, 'passed')
  return asks.filter((ask) => !held.some((row) => row.message_seq === ask))
}

const overdue = prepared((db, { now }: Pick<Scope, 'now'>) =>
  db.selectFrom('tag_questions').selectAll().where('due_at', '<=', now).orderBy('due_at'),
)

export const passOnOverdue = whenDue(
  (scope) => overdue(scope.db, scope),
  (tx, row) => goOn(tx, row, TIMED_OUT),
)

async function goOn(tx: Tx, row: TagQuestionRow, note: string): Promise<void> {
  const { db } = tx
  const question = await messageRow(tx, row.message_seq)
  const round = { question, tags: JSON.parse(row.tags) as string[], asked: askedOf(row) }
  const deliveries = await db.selectFrom('deliveries').selectAll().where('message_seq', '=', question.seq).execute()
  const last = deliveries.find(({ member_id }) => member_id === round.asked.at(-1))
  if (last?.answer_seq) return endRound(tx, question.seq)

  // A turn that has the question already is left to finish: a late answer still reaches the asker.
  if (last?.state === 'pending' || last?.state === 'held') await move(tx, last, { step: 'settle', note }, { owed: 0 })
  else if (last) await db.updateTable('deliveries').set({ owed: 0 }).where('id', '=', last.id).execute()

  const isAnswered = deliveries.some(({ answer_seq }) => answer_seq !== null) || (await hasReply(tx, question))
  if (isAnswered || (note === TIMED_OUT && (await peopleAreTalking(tx, question)))) return endRound(tx, question.seq)
  const { lock } = await exactlyAt(tx, question)
  if (lock) {
    await endRound(tx, question.seq)
    return tellAsker(tx, question, `Nobody took ${messageId.format(question.seq)} before its thread was ${lock}.`)
  }
  if (!(await askNext(tx, round))) await tellAsker(tx, question, nobodyTook(round))
}

/** Whether someone who was not asked has answered. */
async function hasReply({ db }: Scope, { seq, thread_id }: MessageRow): Promise<boolean> {
  const replies = db.selectFrom('messages').select('seq').where('thread_id', '=', thread_id).where('seq', '>', seq)
  return (await replies.where('reply_to', '=', seq).where('kind', '=', 'answer').executeTakeFirst()) !== undefined
}

/** Among people, writing in the thread is taking the question. An agent that asked is woken only by a proper reply. */
async function peopleAreTalking(scope: Scope, { seq, thread_id, author_id }: MessageRow): Promise<boolean> {
  if ((await getMember(scope, author_id)).kind !== 'human') return false
  const later = selectMessages(scope).where('messages.thread_id', '=', thread_id).where('messages.seq', '>', seq)
  const byOthers = later.where('author.kind', '=', 'human').where('author.id', '!=', author_id)
  return (await byOthers.where('author.role', '!=', 'guest').limit(1).executeTakeFirst()) !== undefined
}

function askedOf({ asked }: TagQuestionRow): string[] {
  return JSON.parse(asked) as string[]
}

async function endRound(tx: Tx, seq: number): Promise<void> {
  await tx.db.deleteFrom('tag_questions').where('message_seq', '=', seq).execute()
}
