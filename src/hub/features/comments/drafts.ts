import { BullpenError, onCode } from '../../../protocol/core/errors.ts'
import { isFinished } from '../../../protocol/features/changes/states.ts'
import type { Comment } from '../../../protocol/features/comments/comment.ts'
import {
  type Anchor,
  PinReply,
  REVIEW_LIMITS,
  type SeenPlace,
  TraceReply,
} from '../../../protocol/features/comments/comment.ts'
import { placeText } from '../../../protocol/features/comments/wording.ts'
import type { Parsed } from '../../../protocol/operations.ts'
import type { Call, Caller, Tx } from '../../core/scope.ts'
import { getMeant } from '../changes/find.ts'
import { hasEnded, meantNow } from '../changes/look.ts'
import { listedBy } from '../changes/looks.ts'
import { askRunner, nameOf, placeOf } from '../changes/records.ts'
import type { ChangeRow } from '../changes/tables.ts'
import {
  addComment,
  anchorOf,
  announce,
  commentId,
  commentsOn,
  getComment,
  threadsOf,
  updateComment,
} from './records.ts'
import type { CommentRow } from './tables.ts'

// A person's comments before they are sent, and the list in which they see them.

async function treesFor(call: Call, row: ChangeRow, patchId: string | undefined) {
  return patchId ? (await listedBy(call.read(), row, call.caller, patchId)).trees : undefined
}

export async function list(call: Call, { ref, patchId }: Parsed<'comments.list'>): Promise<Comment[]> {
  const change = await call.write((tx) => getMeant(tx, ref))
  const rows = await commentsOn(call.read(), change.id, call.caller.id)
  const placed = rows.filter(({ anchor }) => anchor !== null)
  const trees = await treesFor(call, change, patchId)
  const place = await placeOf(call.read(), change)
  const trace = { kind: 'trace', change: place, trees, anchors: placed.flatMap((row) => anchorOf(row) ?? []) } as const
  const isTraced = placed.length > 0 && (trees || !isFinished(change.state))
  const followed = isTraced
    ? await askRunner(call, change, trace).then(
        TraceReply.parse,
        onCode(['no_runner'], () => []),
      )
    : []
  return threadsOf(rows, place.author, new Map(followed.map((one, at) => [placed[at]?.id ?? 0, one])))
}

export async function pinAll(
  call: Call,
  row: ChangeRow,
  places: SeenPlace[],
  patchId?: string,
): Promise<(Anchor | null)[]> {
  if (places.length === 0) return []
  const [change, trees] = [await placeOf(call.read(), row), await treesFor(call, row, patchId)]
  return PinReply.parse(await askRunner(call, row, { kind: 'pin', change, places, trees }))
}

export async function draft(
  call: Call,
  { ref, text, place, patchId, replyTo }: Parsed<'comments.draft'>,
): Promise<{ id: string }> {
  const { caller } = call
  const change = await meantNow(call, ref)
  if (isFinished(change.state)) throw hasEnded(change)
  const [anchor] = await pinAll(call, change, place && !replyTo ? [place] : [], patchId)
  if (place && anchor === null)
    throw new BullpenError(
      'not_found',
      `${nameOf(change)} has no such line: ${placeText(place)}.`,
      'Look at its diff again.',
    )

  return call.write(async (tx) => {
    const parent = replyTo ? await getComment(tx, caller, replyTo) : undefined
    if (parent && parent.change_id !== change.id)
      throw new BullpenError('invalid_input', `${replyTo} is on another change.`)
    const drafts = (await commentsOn(tx, change.id, caller.id)).filter(({ draft_of }) => draft_of !== null)
    assertFits([...drafts.map((one) => one.text), text])
    const { id } = await addComment(tx, {
      ...{
        change_id: change.id,
        author: caller.name,
        is_agent: caller.kind === 'agent' ? 1 : 0,
        text,
        draft_of: caller.id,
      },
      parent_id: parent ? (parent.parent_id ?? parent.id) : null,
      anchor: anchor ? JSON.stringify(anchor) : null,
    })
    return { id: commentId.format(id) }
  })
}

function assertFits(texts: string[]): void {
  if (texts.length <= REVIEW_LIMITS.comments && texts.join('').length <= REVIEW_LIMITS.characters) return
  throw new BullpenError(
    'limit_exceeded',
    'A review is limited to 100 comments and 60,000 characters.',
    'Send those that you have first.',
  )
}

async function getDraft(tx: Tx, caller: Caller, id: string): Promise<CommentRow> {
  const row = await getComment(tx, caller, id)
  if (row.draft_of === null) throw new BullpenError('conflict', `${id} has been sent.`, 'Reply to it instead.')
  return row
}

export async function edit(tx: Tx, caller: Caller, { id, text }: Parsed<'comments.edit'>): Promise<void> {
  const row = await getDraft(tx, caller, id)
  const others = (await commentsOn(tx, row.change_id, caller.id)).filter(
    (one) => one.draft_of !== null && one.id !== row.id,
  )
  assertFits([...others.map((one) => one.text), text])
  await updateComment(tx, row, { text })
}

export async function discard(tx: Tx, caller: Caller, { id }: Parsed<'comments.discard'>): Promise<void> {
  const row = await getDraft(tx, caller, id)
  await tx.db
    .deleteFrom('comments')
    .where('change_id', '=', row.change_id)
    .where((eb) => eb('id', '=', row.id).or('parent_id', '=', row.id))
    .execute()
  announce(tx, row)
}
