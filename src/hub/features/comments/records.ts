import { isoTime } from '../../../lib/time.ts'
import type { Anchor, Comment, Followed, Remark } from '../../../protocol/features/comments/comment.ts'
import { Place } from '../../../protocol/features/comments/comment.ts'
import { TEAM } from '../../core/audience.ts'
import { numbered } from '../../core/ids.ts'
import type { Caller, Scope, Tx } from '../../core/scope.ts'
import { changeId } from '../changes/records.ts'
import type { CommentRow } from './tables.ts'

export const commentId = numbered('c', 'comment')

/** Those that have been sent, and the drafts of one member. Oldest first. */
export function commentsOn({ db }: Scope, changeNumber: number, viewerId = ''): Promise<CommentRow[]> {
  return db
    .selectFrom('comments')
    .selectAll()
    .where('change_id', '=', changeNumber)
    .where((eb) => eb('draft_of', 'is', null).or('draft_of', '=', viewerId))
    .orderBy('id')
    .execute()
}

/** Someone else's draft does not exist for the caller. */
export async function getComment({ db }: Scope, caller: Caller, id: string): Promise<CommentRow> {
  const row = await db.selectFrom('comments').selectAll().where('id', '=', commentId.parse(id)).executeTakeFirst()
  if (!row || (row.draft_of ?? caller.id) !== caller.id) throw commentId.missing(id)
  return row
}

type NewComment = Pick<CommentRow, 'change_id' | 'author' | 'is_agent' | 'text'> & Partial<CommentRow>

export async function addComment(tx: Tx, given: NewComment): Promise<CommentRow> {
  const unset = {
    parent_id: null,
    draft_of: null,
    anchor: null,
    severity: null,
    resolved_by: null,
    on_forge: 0,
  } as const
  const row = { id: tx.nextSeq(), ...unset, created_at: tx.now, ...given }
  await tx.db.insertInto('comments').values(row).execute()
  announce(tx, row)
  return row
}

export async function updateComment(tx: Tx, row: CommentRow, changes: Partial<CommentRow>): Promise<void> {
  await tx.db.updateTable('comments').set(changes).where('id', '=', row.id).execute()
  announce(tx, { ...row, ...changes })
}

export function announce(tx: Tx, { change_id, draft_of }: CommentRow): void {
  tx.emit({ type: 'comment.changed', changeId: changeId.format(change_id) }, draft_of ?? TEAM)
}

export function anchorOf({ anchor }: CommentRow): Anchor | null {
  return anchor ? (JSON.parse(anchor) as Anchor) : null
}

function toRemark({ id, author, is_agent, text, draft_of, created_at }: CommentRow): Remark {
  return {
    id: commentId.format(id),
    author,
    isAgent: is_agent === 1,
    text,
    isDraft: draft_of !== null,
    createdAt: isoTime(created_at),
  }
}

/** Each comment with its replies. One that is not in `followed` is shown where it was written. */
export function threadsOf(rows: CommentRow[], author: string, followed = new Map<number, Followed>()): Comment[] {
  return rows
    .filter(({ parent_id }) => parent_id === null)
    .map((row) => {
      const replies = rows.filter(({ parent_id }) => parent_id === row.id)
      const last = [row, ...replies].findLast(({ draft_of }) => draft_of === null)
      const anchor = anchorOf(row)
      const place = anchor && Place.parse(anchor)
      return {
        ...toRemark(row),
        ...(followed.get(row.id) ?? { place, outdated: false }),
        original: anchor && place && { ...place, firstLine: anchor.firstLine, lines: anchor.lines },
        severity: row.severity,
        replies: replies.map(toRemark),
        awaitsAnswer: row.resolved_by === null && last !== undefined && !(last.is_agent && last.author === author),
        resolvedBy: row.resolved_by,
      }
    })
}
