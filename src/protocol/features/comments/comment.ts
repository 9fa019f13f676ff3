import { z } from 'zod'
import { limit, Text, Time, Words } from '../../core/fields.ts'
import { ChangePlace, Side, Trees } from '../changes/change.ts'

export const COMMENT_CHARACTERS = 10_000
/** Together, a review's comments have to fit into one prompt. */
export const REVIEW_LIMITS = { comments: 100, characters: 60_000 }

export const CommentText = Words.refine(
  (text) => text.length <= COMMENT_CHARACTERS,
  limit('A comment is over the limit of 10,000 characters.'),
)

export const Place = z.object({
  path: Words.max(4000).describe('From the top of the checkout, as the diff names the file'),
  side: Side.default('new').describe('The file as the base has it, or as the change does'),
  line: z.int().min(1).describe('Of a range, the last'),
  startLine: z.int().min(1).optional().describe('The first line of a range'),
})

/** A place, and the last line of it as the person saw it, in case the file has changed since. */
export const SeenPlace = Place.extend({ code: Text.optional() })

export const Excerpt = z.object({ firstLine: z.int(), lines: z.array(z.string()) })

export const Severity = z.enum(['blocker', 'major', 'minor'])

export const Remark = z.object({
  id: z.string(),
  author: z.string(),
  isAgent: z.boolean(),
  text: z.string(),
  isDraft: z.boolean().describe('Only its author sees it, until they send their review'),
  createdAt: Time,
})

export const Comment = Remark.extend({
  place: Place.nullable().describe('Where its lines are now. Null for a comment on the whole change'),
  outdated: z.boolean().describe('Its lines are gone, and `place` is where they would be'),
  original: Place.extend(Excerpt.shape).nullable().describe('Its place when it was written, with the code around that'),
  severity: Severity.nullable().describe("Of an agent reviewer's finding"),
  replies: z.array(Remark),
  awaitsAnswer: z.boolean().describe("It is open, and the last word in it is not the change's author's"),
  resolvedBy: z.string().nullable(),
})

/** What an agent that reviews says of one place. */
export const Finding = z.object({
  severity: Severity.describe('A blocker or a major one stops the merge'),
  place: z.string().default('').describe('FILE:LINE'),
  text: z.string(),
})

/** A place in one tree, from which it can be followed into any other. With no tree, only its code is known. */
export const Anchor = Place.extend({ ...Excerpt.shape, tree: z.string().nullable() })

export const Followed = z.object({ place: Place, outdated: z.boolean() })

export const PinCall = z.object({
  kind: z.literal('pin'),
  change: ChangePlace,
  places: z.array(SeenPlace),
  trees: Trees.optional().describe('The patch that was shown. By default, the present one'),
})
export const PinReply = z.array(Anchor.nullable())

export const TraceCall = z.object({
  kind: z.literal('trace'),
  change: ChangePlace,
  anchors: z.array(Anchor),
  trees: Trees.optional(),
})
export const TraceReply = z.array(Followed)

export type Place = z.infer<typeof Place>
export type SeenPlace = z.infer<typeof SeenPlace>
export type Severity = z.infer<typeof Severity>
export type Remark = z.infer<typeof Remark>
export type Comment = z.infer<typeof Comment>
export type Finding = z.infer<typeof Finding>

export type Anchor = z.infer<typeof Anchor>
export type Followed = z.infer<typeof Followed>
export type PinCall = z.infer<typeof PinCall>
export type TraceCall = z.infer<typeof TraceCall>
