import { BullpenError } from '../../../protocol/core/errors.ts'
import { maskSecrets } from '../../../protocol/core/secrets.ts'
import { REVIEW_LIMITS } from '../../../protocol/features/comments/comment.ts'
import type { operations } from '../../../protocol/features/comments/index.ts'
import type { Claimed } from '../../../protocol/hosting.ts'
import type { Output, Parsed } from '../../../protocol/operations.ts'
import type { MemberRow } from '../../../store/schema.ts'
import type { Erasure } from '../../core/erasure.ts'
import { scrubbed } from '../../core/erasure.ts'
import type { Feature } from '../../core/feature.ts'
import type { Caller, Scope, Tx } from '../../core/scope.ts'
import { writes } from '../../core/scope.ts'
import { authorOf, changeId, drivenIn, getChange, nameOf } from '../changes/records.ts'
import { discard, draft, edit, list } from './drafts.ts'
import { addComment, anchorOf, commentId, commentsOn, getComment, threadsOf, updateComment } from './records.ts'
import { record, review, send } from './reviews.ts'

export const comments: Feature<typeof operations> = {
  operations: {
    'comments.list': list,
    'comments.draft': draft,
    'comments.edit': writes(edit),
    'comments.discard': writes(discard),
    'comments.send': send,
    'comments.answer': writes(answer),
    'comments.resolve': writes(resolve),
    'changes.review': review,
    'comments.record': writes(record),
    'comments.forForge': writes(forForge),
  },
  brief: withComments,
  erase,
}

async function answer(tx: Tx, caller: Caller, { id, text }: Parsed<'comments.answer'>): Promise<void> {
  const comment = await getComment(tx, caller, id)
  const change = await getChange(tx, comment.change_id)
  if (caller.kind !== 'agent' || (await authorOf(tx, change)) !== caller.name)
    throw new BullpenError('forbidden', `Only the author of ${nameOf(change)} can answer ${id}.`)
  const parent_id = comment.parent_id ?? comment.id
  const last = (await commentsOn(tx, change.id)).findLast((one) => one.parent_id === parent_id)
  const masked = maskSecrets(text)
  if (last?.text !== masked)
    await addComment(tx, { change_id: change.id, parent_id, author: caller.name, is_agent: 1, text: masked })
}

async function resolve(tx: Tx, caller: Caller, { id, resolved }: Parsed<'comments.resolve'>): Promise<void> {
  const comment = await getComment(tx, caller, id)
  if (caller.kind !== 'human' && comment.author !== caller.name)
    throw new BullpenError('forbidden', 'Only a person, or whoever wrote it, can settle a comment.')
  await updateComment(tx, comment, { resolved_by: resolved ? caller.name : null })
}

async function forForge(
  tx: Tx,
  caller: Caller,
  { root, posted }: Parsed<'comments.forForge'>,
): Promise<Output<'comments.forForge'>> {
  const change = await drivenIn(tx, caller, root)
  if (!change) return []
  for (const id of posted)
    await tx.db
      .updateTable('comments')
      .set({ on_forge: 1 })
      .where('change_id', '=', change.id)
      .where('id', '=', commentId.parse(id))
      .execute()
  const rows = await commentsOn(tx, change.id)
  return rows
    .filter(({ on_forge }) => !on_forge)
    .flatMap((row) => {
      const anchor = anchorOf(rows.find(({ id }) => id === row.parent_id) ?? row)
      return anchor ? { id: commentId.format(row.id), author: row.author, text: row.text, anchor } : []
    })
}

async function withComments(scope: Scope, _agent: MemberRow, claimed: Claimed): Promise<Claimed> {
  const { change } = claimed
  if (!change) return claimed
  const waiting = threadsOf(await commentsOn(scope, changeId.parse(change.id)), change.author).filter(
    ({ awaitsAnswer }) => awaitsAnswer,
  )
  return waiting.length > 0 ? { ...claimed, comments: waiting.slice(0, REVIEW_LIMITS.comments) } : claimed
}

async function erase({ db }: Tx, { since, scrubRare }: Erasure): Promise<string[]> {
  for (const row of await db
    .selectFrom('comments')
    .select(['id', 'text'])
    .where('created_at', '>=', since.at)
    .execute()) {
    const changes = scrubbed(row, { text: scrubRare })
    if (changes) await db.updateTable('comments').set(changes).where('id', '=', row.id).execute()
  }
  return []
}
