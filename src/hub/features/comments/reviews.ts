// A review: a verdict and its comments, from a person, from an agent that was asked, or from a milestone.

import { oneLine } from '../../../lib/text.ts'
import { BullpenError } from '../../../protocol/core/errors.ts'
import type { Change } from '../../../protocol/features/changes/change.ts'
import type { Verdict } from '../../../protocol/features/changes/details.ts'
import { isFinished } from '../../../protocol/features/changes/states.ts'
import { VERDICT_WORDS } from '../../../protocol/features/changes/wording.ts'
import { REVIEW_LIMITS } from '../../../protocol/features/comments/comment.ts'
import { placeIn, placeText } from '../../../protocol/features/comments/wording.ts'
import type { Output, Parsed } from '../../../protocol/operations.ts'
import { getActiveMember } from '../../core/members.ts'
import { postNotice } from '../../core/messages/notices.ts'
import type { Call, Caller, Tx } from '../../core/scope.ts'
import { getMeant } from '../changes/find.ts'
import { diffAt, hasEnded, lookAt, meantNow } from '../changes/look.ts'
import { authorOf, changeId, drivenIn, getChange, nameOf, progressOf, viewChange } from '../changes/records.ts'
import { recordReview } from '../changes/reviews.ts'
import type { ChangeRow } from '../changes/tables.ts'
import { address, conversationOf, judge, revise } from '../changes/talk.ts'
import { pinAll } from './drafts.ts'
import { addComment, anchorOf, commentId, commentsOn, updateComment } from './records.ts'
import type { CommentRow } from './tables.ts'

const QUOTED_CHARACTERS = 160

export async function send(
  call: Call,
  { ref, verdict, text, patchId }: Parsed<'comments.send'>,
): Promise<Output<'comments.send'>> {
  const { caller } = call
  if (caller.kind !== 'human')
    throw new BullpenError('forbidden', 'Only a person can send a review this way.', 'Use `changes.review`.')
  const meant = await meantNow(call, ref)
  if (isFinished(meant.state)) throw hasEnded(meant)
  await lookAt(call, [meant])
  if (verdict === 'approve' && patchId && (await diffAt(call, meant, {})).patchId !== patchId)
    throw new BullpenError(
      'conflict',
      `${nameOf(meant)} has changed since you were shown it.`,
      'Look at it again. Your comments are kept.',
    )

  return call.write(async (tx) => {
    const row = await getChange(tx, meant.id)
    const drafts = (await commentsOn(tx, row.id, caller.id)).filter(({ draft_of }) => draft_of !== null)
    if (verdict !== 'approve' && drafts.length === 0 && text.trim() === '')
      throw new BullpenError('invalid_input', 'The review is empty.', 'Write a summary, or comment on a line.')
    for (const one of drafts) {
      await updateComment(tx, one, { draft_of: null, created_at: tx.now })
      if (one.parent_id)
        await tx.db.updateTable('comments').set({ resolved_by: null }).where('id', '=', one.parent_id).execute()
    }
    await recordReview(tx, row, { by: caller.name, isAgent: false, verdict, text })
    const woken = await tellAuthor(
      tx,
      caller,
      row,
      verdict,
      [text.trim(), ...drafts.map(inShort)].filter(Boolean).join('\n'),
    )
    return { id: changeId.format(row.id), author: await authorOf(tx, row), verdict, comments: drafts.length, woken }
  })
}

/** The author's briefing has each in full, with its code. */
function inShort(row: CommentRow): string {
  const anchor = anchorOf(row)
  return `- ${commentId.format(row.parent_id ?? row.id)}${anchor ? ` at ${placeText(anchor)}` : ''}: ${oneLine(row.text, QUOTED_CHARACTERS)}`
}

/** Says whether that wakes the author. */
async function tellAuthor(tx: Tx, caller: Caller, row: ChangeRow, verdict: Verdict, words: string): Promise<boolean> {
  const isOffered = row.member_id !== null && row.state === 'ready'
  if (verdict !== 'comment' && isOffered) await judge(tx, caller, row, verdict === 'approve', words)
  else if (verdict === 'request-changes') {
    if (caller.role !== 'owner')
      throw new BullpenError(
        'forbidden',
        `Only an owner can send ${nameOf(row)} back.`,
        'Send your review as a comment.',
      )
    await revise(tx, caller, { ref: changeId.format(row.id), text: words })
  } else if (verdict === 'comment' && row.member_id) {
    const author = await getActiveMember(tx, row.member_id)
    await address(tx, row, caller, author, 'question', {
      text: `${author.name}, I have comments on ${nameOf(row)}: ${words}`,
    })
    return true
  } else
    await postNotice(
      tx,
      await conversationOf(tx, row),
      `${caller.name} ${VERDICT_WORDS[verdict]}: ${nameOf(row)}. ${words}`.trim(),
    )
  return verdict === 'request-changes'
}

export async function review(call: Call, { ref, approved, text, ...input }: Parsed<'changes.review'>): Promise<Change> {
  const { caller } = call
  const meant = await call.write((tx) => getMeant(tx, ref))
  await lookAt(call, [meant])
  const found = text
    .split('\n')
    .flatMap((line) => placeIn(line.replace(/^\s*[-*] /, '')) ?? [])
    .filter(({ rest }) => rest !== '')
    .slice(0, REVIEW_LIMITS.comments)
  const anchors = await pinAll(
    call,
    meant,
    found.map(({ place }) => place),
  )

  return call.write(async (tx) => {
    const row = await getChange(tx, meant.id)
    const { commit, reviewerId } = progressOf(row)
    if (!row.member_id || (caller.kind !== 'human' && reviewerId !== caller.id))
      throw new BullpenError(
        'forbidden',
        `You were not asked to review ${nameOf(row)}.`,
        'Say what you think in a message.',
      )
    if (row.state !== 'ready' || !commit?.startsWith(input.commit)) {
      const now = row.state === 'ready' ? `at ${commit?.slice(0, 12)}` : row.state
      throw new BullpenError(
        'conflict',
        `${nameOf(row)} is ${now} now, so a review of ${input.commit} does not count.`,
        'Read its diff again once it is ready.',
      )
    }
    const comments = found.flatMap(({ rest }, at) =>
      anchors[at] ? { anchor: anchors[at], severity: null, text: rest } : [],
    )
    const verdict = approved ? 'approve' : 'request-changes'
    await keep(tx, row, { by: caller.name, isAgent: caller.kind === 'agent', verdict, text, comments })
    return viewChange(tx, await judge(tx, caller, row, approved, text))
  })
}

export async function record(
  tx: Tx,
  caller: Caller,
  { root, key, ...given }: Parsed<'comments.record'>,
): Promise<void> {
  const row = await drivenIn(tx, caller, root)
  if (row) await keep(tx, row, given, key)
}

/** With a key it is a milestone's, which puts it on the pull request itself or has it from there. */
async function keep(
  tx: Tx,
  row: ChangeRow,
  { comments, ...given }: Omit<Parsed<'comments.record'>, 'root' | 'key'>,
  key?: string,
): Promise<void> {
  if (!(await recordReview(tx, row, given, key))) return
  const { by: author, isAgent, verdict } = given
  // An agent's approval settles what it found before.
  const earlier = isAgent && verdict === 'approve' ? await commentsOn(tx, row.id) : []
  for (const one of earlier.filter(
    (one) => one.is_agent && one.author === author && !one.parent_id && !one.resolved_by,
  ))
    await updateComment(tx, one, { resolved_by: author })
  for (const { anchor, severity, text } of comments)
    await addComment(tx, {
      change_id: row.id,
      author,
      is_agent: isAgent ? 1 : 0,
      text,
      severity,
      anchor: anchor && JSON.stringify(anchor),
      on_forge: key ? 1 : 0,
    })
}
