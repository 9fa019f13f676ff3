import { z } from 'zod'
import { Permissions, Time } from '../../core/fields.ts'
import { CheckResult, FileChange } from '../runs/evidence.ts'

export const ChangeState = z.enum(['open', 'checking', 'ready', 'queued', 'landed', 'dropped'])

/** How a worktree stands to its base. */
export const Position = z.object({
  branch: z.string().nullable(),
  base: z.string().nullable().describe('The branch that it lands on. Null if it began on none'),
  ahead: z.int().describe('Its own commits'),
  behind: z.int().describe('Commits of the base that it lacks'),
  dirty: z.boolean().describe('It has work that is not committed'),
})

export const ChangeReview = z.object({ by: z.string(), commit: z.string(), approved: z.boolean(), text: z.string() })

/** A check's result for a change. */
export const ChangeCheck = CheckResult.extend({
  excused: z.boolean().describe('It fails on the base as well, and is not held against the change'),
})

export const CheckCounts = z.object({ passed: z.int(), failed: z.int(), excused: z.int() })

export const Change = z.object({
  id: z.string(),
  title: z.string(),
  author: z.string(),
  state: ChangeState,
  ...Position.shape,
  detail: z.string().describe('What it waits for, why it came back, or how it ended'),
  worktree: z.string(),
  workflowId: z.string().nullable().describe('The run or milestone that it belongs to'),
  ofMilestone: z.boolean(),
  commit: z.string().nullable().describe('The commit that passed the gate, or once it has landed, the one on the base'),
  verified: z.boolean().describe('It landed, and there were checks that passed'),
  reviews: z.array(ChangeReview).describe('Those of that commit'),
  checks: CheckCounts.nullable().describe('Of the last time that they ran. Null if they have not'),
  queuePlace: z.int().nullable().describe('From 1, among the approved changes that wait for the same base'),
  createdAt: Time,
  updatedAt: Time,
})

/** The two trees of a patch. */
export const Trees = z.object({ from: z.string(), to: z.string() })

export const DiffFile = FileChange.extend({
  version: z.string().describe("Changes whenever the file's content does"),
})

export const Diff = z.object({
  files: z.array(DiffFile),
  patch: z.string().describe('A generated, binary or huge file has one line in place of its text'),
  patchId: z.string().describe('Of the whole patch. It stays the same while the base moves cleanly'),
  total: z.int().describe('Files in all pages'),
  added: z.int(),
  removed: z.int(),
  next: z.int().nullable().describe('The `skip` of the next page'),
  base: z.string().nullable(),
  conflicts: z.array(z.string()).describe('If there are any, the diff is against the base as the change last had it'),
})

export const PlacedCheck = z.object({
  command: z.string(),
  directory: z.string().describe('From the top of the checkout'),
})

/** Why work goes back to its author: a few words for people, and all of it for the author. */
export const Setback = z.object({ reason: z.string(), details: z.string() })

/** Where a change's files are. Its branch and its base are recorded in the repository. */
export const ChangePlace = z.object({
  id: z.string(),
  author: z.string(),
  root: z.string(),
  origin: z.string().describe("The directory of the person's checkout that it was started in"),
  branch: z.string().nullable().describe('Null until its runner has looked'),
  base: z.string().nullable().describe('As its runner last saw it'),
  onForge: z.boolean().describe("Its base is the forge's branch, not the local one"),
})

export const PatchApproval = z.object({
  by: z.string(),
  patchId: z.string(),
  wasShown: z.boolean(),
  base: z.string().optional().describe('Another branch than its own base'),
})

/** A change that its runner has to act on. */
export const DueChange = ChangePlace.extend({
  state: ChangeState,
  serial: z.int(),
  isAgents: z.boolean().describe('Its worktree outlasts it'),
  permissions: Permissions.nullable(),
  title: z.string(),
  message: z.string().nullable().describe('What its author offered it with'),
  landsAs: z.string().nullable().describe('The message that passed the hooks with `head`'),
  named: z.array(PlacedCheck).describe('The checks that a person named for this work'),
  head: z.string().nullable(),
  approval: PatchApproval.nullable(),
})

const checks = z.array(ChangeCheck).optional().describe('Those that ran for it')

/** What a runner has found or done. */
export const ChangeOutcome = z.discriminatedUnion('type', [
  z.object({
    type: z.literal('passed'),
    head: z.string(),
    patchId: z.string(),
    message: z.string(),
    words: z.string(),
    checks,
  }),
  z.object({
    type: z.literal('refused'),
    setback: Setback,
    checks,
    conflicts: z.boolean().default(false),
    suspects: z
      .array(z.object({ commit: z.string(), subject: z.string(), isLikely: z.boolean() }))
      .default([])
      .describe('What has landed since it began, the likeliest cause first'),
  }),
  z.object({
    type: z.literal('held'),
    reason: z.string().describe('What only a person can settle'),
    isChecked: z.boolean().optional(),
    checks,
  }),
  z.object({
    type: z.literal('landed'),
    base: z.string(),
    commit: z.string(),
    verified: z.boolean(),
    words: z.string(),
    checks,
  }),
  z.object({ type: z.literal('tidied'), words: z.string() }),
])

export const Looked = Position.extend({ head: z.string(), subject: z.string().nullable() })

export const LookCall = z.object({ kind: z.literal('look'), changes: z.array(ChangePlace) })
export const LookReply = z.array(z.union([Looked, z.object({ error: z.string() })]))

/** What a runner says of a diff. `trees` are those of the whole patch. */
export const HostDiff = Diff.extend({ trees: Trees })

export const DiffCall = z.object({
  kind: z.literal('diff'),
  change: ChangePlace,
  base: z.string().optional(),
  page: z
    .object({ skip: z.int(), paths: z.array(z.string()), namesOnly: z.boolean().optional() })
    .optional()
    .describe('Without it, only the patch id'),
  landed: z.string().optional().describe('The commit that it landed as'),
  earlier: Trees.optional().describe('Show only what has happened since this patch'),
})

/** Reads parts of a patch that has been listed, whatever its worktree has by now. */
const Reading = z.object({ origin: z.string(), trees: Trees, earlier: Trees.optional() })

export const PatchesCall = Reading.extend({
  kind: z.literal('patches'),
  paths: z.array(z.string()),
  whole: z.boolean(),
})
export const FilePatch = z.object({ path: z.string(), patch: z.string(), summarised: FileChange.shape.summarised })

export const Side = z.enum(['old', 'new'])
export const ContentCall = Reading.extend({ kind: z.literal('content'), path: z.string(), side: Side, skip: z.int() })
export const Content = z.object({
  base64: z.string(),
  next: z.int().nullable().describe('The `skip` of the next part'),
})

/** What a briefing needs in order to keep an agent's worktree current. */
export const ChangeAtWork = ChangePlace.extend({
  takesIn: z.enum(['never', 'if-clean', 'always']),
  others: z.array(ChangePlace),
  followsDrop: z.boolean().describe('The last change in its worktree was dropped'),
})

export type ChangeState = z.infer<typeof ChangeState>
export type Position = z.infer<typeof Position>
export type ChangeReview = z.infer<typeof ChangeReview>
export type ChangeCheck = z.infer<typeof ChangeCheck>
export type CheckCounts = z.infer<typeof CheckCounts>
export type Change = z.infer<typeof Change>
export type Diff = z.infer<typeof Diff>
export type Trees = z.infer<typeof Trees>
export type DiffFile = z.infer<typeof DiffFile>
export type HostDiff = z.infer<typeof HostDiff>
export type PatchesCall = z.infer<typeof PatchesCall>
export type FilePatch = z.infer<typeof FilePatch>
export type Side = z.infer<typeof Side>
export type ContentCall = z.infer<typeof ContentCall>
export type Content = z.infer<typeof Content>

export type PlacedCheck = z.infer<typeof PlacedCheck>
export type Setback = z.infer<typeof Setback>
export type ChangePlace = z.infer<typeof ChangePlace>
export type PatchApproval = z.infer<typeof PatchApproval>
export type DueChange = z.infer<typeof DueChange>
export type ChangeOutcome = z.infer<typeof ChangeOutcome>
export type Looked = z.infer<typeof Looked>
export type DiffCall = z.infer<typeof DiffCall>
export type ChangeAtWork = z.infer<typeof ChangeAtWork>
