import { z } from 'zod'
import { event } from '../../core/event.ts'
import { Id, Text } from '../../core/fields.ts'
import { Done, internal, operation, quick, repeatable, TEAM } from '../../core/operation.ts'
import { Change } from '../changes/change.ts'
import { Verdict } from '../changes/details.ts'
import { Anchor, Comment, CommentText, SeenPlace, Severity } from './comment.ts'

const ref = Id.describe("A change's id, an agent's name or a run's id")
const id = Id.describe("A comment's id")

export const operations = {
  'comments.list': repeatable(
    "List a change's comments and findings at their present lines, with your own drafts",
    TEAM,
    { ref, patchId: Id.optional().describe('A patch that you have listed. By default, the present one') },
    z.array(Comment),
  ),
  'comments.draft': operation(
    'Write a comment on lines of a change, or a reply. Only you see it until you send your review',
    TEAM,
    {
      ref,
      text: CommentText,
      place: SeenPlace.optional(),
      patchId: Id.optional().describe('The patch that the place is in'),
      replyTo: id.optional(),
    },
    z.object({ id: z.string() }),
  ),
  'comments.edit': quick('Replace the text of your draft', TEAM, { id, text: CommentText }, Done),
  'comments.discard': operation('Delete your draft', TEAM, { id }, Done),
  'comments.send': operation(
    "Send your drafts to a change's author as one review. An approval lands nothing",
    TEAM,
    {
      ref,
      verdict: Verdict,
      text: Text.max(20_000).default('').describe('A summary'),
      patchId: Id.optional().describe('The patch that was shown. An approval of another is refused'),
    },
    z.object({
      id: z.string(),
      author: z.string(),
      verdict: Verdict,
      comments: z.int(),
      woken: z.boolean().describe('Otherwise its author reads the comments at its next turn'),
    }),
  ),
  'comments.answer': quick('Answer a comment on your own change', TEAM, { id, text: CommentText }, Done),
  'comments.resolve': quick(
    'Mark a comment as settled, or as open again',
    TEAM,
    { id, resolved: z.boolean().default(true) },
    Done,
  ),
  'changes.review': operation(
    'Give a verdict on the commit of a change that is ready. A refusal goes back to its author',
    TEAM,
    {
      ref,
      commit: Id.min(7),
      approved: z.boolean(),
      text: Text.max(4000).default('').describe('A line that starts with FILE:LINE becomes a comment there'),
    },
    Change,
  ),
  'comments.record': internal.quick(
    "Record a review of the change in one of the calling workflow's worktrees, once for each key",
    TEAM,
    {
      ...{ root: z.string(), key: Id, by: Id, isAgent: z.boolean(), verdict: Verdict, text: Text },
      comments: z.array(z.object({ anchor: Anchor.nullable(), severity: Severity.nullable(), text: Text })),
    },
    Done,
  ),
  'comments.forForge': internal.quick(
    'List what has been said on lines of that change and is not on its pull request, after marking some that now are',
    TEAM,
    { root: z.string(), posted: z.array(Id) },
    z.array(z.object({ id: z.string(), author: z.string(), text: z.string(), anchor: Anchor })),
  ),
}

export const events = [event('comment.changed', { changeId: z.string() })]
