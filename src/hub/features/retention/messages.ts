import { type Job, whenDue } from '../../core/feature.ts'
import type { Scope } from '../../core/scope.ts'
import { expireMessage } from '../edits/revise.ts'
import { daysAgo, markOf, moveMark } from './marks.ts'

const MESSAGES_PER_BATCH = 25

const messages = whenDue(oldMessages, async (tx, { seq, isKept }) => {
  if (!isKept) await expireMessage(tx, seq)
  await moveMark(tx, 'expired_seq', seq)
})

const decisions = whenDue(oldDecisions, (tx, { seq }) => expireMessage(tx, seq))

/** Does nothing unless an owner has set a limit. */
export const expireMessages: Job = async (access) => {
  await messages(access)
  await decisions(access)
}

async function oldMessages(scope: Scope) {
  const { db, settings } = scope
  if (settings.keepMessageDays === undefined) return []
  const before = daysAgo(scope, settings.keepMessageDays)
  const rows = await db
    .selectFrom('messages')
    .leftJoin('decisions', 'decisions.thread_id', 'messages.thread_id')
    .select(['seq', 'created_at', 'deleted_at', 'main_line', 'decisions.message_seq as decision'])
    .where('seq', '>', markOf(db, 'expired_seq'))
    .orderBy('seq')
    .limit(MESSAGES_PER_BATCH)
    .execute()
  const young = rows.findIndex(({ created_at }) => created_at >= before)
  return rows.slice(0, young < 0 ? undefined : young).map(({ seq, deleted_at, main_line, decision }) => ({
    seq,
    // The message that opened a decided thread holds the decision's title.
    isKept: deleted_at !== null || (decision !== null && (decision === seq || main_line === 1)),
  }))
}

async function oldDecisions(scope: Scope) {
  const { db, settings } = scope
  if (settings.keepDecisionDays === undefined) return []
  return db
    .selectFrom('decisions')
    .innerJoin('messages', 'messages.thread_id', 'decisions.thread_id')
    .select('messages.seq')
    .where('decided_at', '<', daysAgo(scope, settings.keepDecisionDays))
    .where((eb) => eb('messages.seq', '=', eb.ref('decisions.message_seq')).or('main_line', '=', 1))
    .where('deleted_at', 'is', null)
    .limit(MESSAGES_PER_BATCH)
    .execute()
}
