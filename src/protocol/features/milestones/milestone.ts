import { z } from 'zod'
import { HarnessName, Id, Line, Permissions, Text, Time, Words } from '../../core/fields.ts'
import { Judgement } from '../approvals/approval.ts'
import { RepoName } from '../forges/forge.ts'
import { Spend } from '../spend/spend.ts'
import { DispatcherSetup } from '../watches/watch.ts'
import { Wait } from '../workflows/wait.ts'

const Parallel = z.int().min(1).max(20)

const Single = z.object({ number: z.int().min(1), needsPlan: z.boolean().default(false) })

export const MilestoneRequest = z.object({
  name: Line.max(200).pipe(Words).describe("The milestone's title on GitHub, or its heading in the backlog"),
  cwd: Text.startsWith('/', 'must be an absolute path'),
  single: Single.optional().describe(
    'Only this issue, with no plan by the lead and no summary. `name` is then only a label',
  ),
  backlog: Text.min(1).max(4096).optional().describe('Use the local forge, with this Markdown file or folder of them'),
  repo: RepoName.optional().describe('In a project of several repositories, the one that is meant'),
  parallel: Parallel.optional().describe('Issues worked on at once'),
  budget: Id.optional().describe('What it may spend, such as cost=5 or tokens=2m'),
  autoMerge: z.boolean().default(false).describe("Merge on the reviewer's approval and green CI, asking nobody"),
  harness: HarnessName.optional().describe('For the lead and the workers'),
  reviewerHarness: HarnessName.optional().describe('By default another one, if there is one'),
})

export const MilestonePreview = z.object({
  issues: z.array(z.object({ number: z.int(), title: z.string(), dependsOn: z.array(z.string()).describe('Titles') })),
  leftOut: z.array(z.object({ title: z.string(), reason: z.string() })).describe('What may surprise comes first'),
  unlisted: z.int().describe('How many more are left out'),
})

export const MilestoneSettings = z.object({
  parallel: z.int(),
  budget: z.string().nullable(),
  autoMerge: z.boolean(),
  rounds: z.int(),
  harnesses: z.object({ lead: HarnessName, worker: HarnessName, reviewer: HarnessName }),
  permissions: Permissions,
  checks: z.array(z.string()),
  checksIn: z.string().default('').describe('Where they run, from the top of the checkout'),
})

/** An issue as its agents are given it. */
export const IssueText = z.object({
  number: z.int(),
  title: z.string(),
  body: z.string(),
  url: z.string().nullable(),
  dependsOn: z.array(z.int()),
  trusted: z.boolean(),
  digest: z.string().default('').describe('Of its whole text, to tell an edit by'),
})

/** What a milestone starts with. */
export const MilestoneSetup = z.object({
  name: z.string(),
  project: z.string(),
  root: z.string(),
  checkout: z.string(),
  repo: z.string().nullable().describe('Null on the local forge'),
  backlog: z.string().nullable(),
  base: z.string().describe('The branch that it merges into'),
  lead: z.string().optional().describe("Given if another milestone had the project's own"),
  single: Single.optional(),
  dispatcher: DispatcherSetup,
  settings: MilestoneSettings,
  issues: z.array(IssueText),
  warnings: z.array(z.string()),
})

export const MilestoneStatus = z.enum(['planning', 'working', 'paused', 'blocked', 'completed', 'stopped'])

/** `plan` is a plan that was refused with no word of what should change. */
export const MilestoneBlocker = z.enum(['budget', 'plan', 'error'])

export const IssueStage = z.enum([
  'queued',
  'planning',
  'coding',
  'checking',
  'review',
  'approval',
  'merging',
  'stuck',
  'merged',
  'dropped',
])

export const BoardIssue = z.object({
  number: z.int(),
  title: z.string(),
  url: z.string().nullable(),
  dependsOn: z.array(z.int()),
  taskId: z.string().nullable().describe('Null until the plan is approved'),
  channel: z.string().nullable().describe('Null until work on it starts'),
  stage: IssueStage,
  detail: z.string().describe('What is being done, or waited for'),
  holder: z.string().nullable().describe('The agent that an unaddressed message in its channel wakes'),
  pull: z.object({ number: z.int(), url: z.string().nullable(), head: z.string() }).nullable(),
})

/** The part of a milestone's state that is for people. */
export const Board = z.object({
  status: MilestoneStatus,
  blockedBy: MilestoneBlocker.nullable().describe('Null unless it is blocked'),
  detail: z.string(),
  issues: z.array(BoardIssue),
  closing: z
    .object({ summary: z.string(), followUps: z.array(z.string()) })
    .optional()
    .describe("The lead's summary, and the titles of the issues that it filed"),
})

export const Milestone = MilestoneSetup.omit({ issues: true, dispatcher: true }).extend({
  id: z.string(),
  ...Board.shape,
  issues: z.array(BoardIssue.extend({ usage: Spend, waitingFor: z.string().nullable() })),
  active: z.boolean(),
  waits: z.array(Wait),
  needs: z
    .array(z.object({ approval: z.string(), judgement: Judgement, summary: z.string() }))
    .describe("The approvals among those: its own, its agents', and its project's offers of grants. Oldest first"),
  usage: Spend,
  channel: z.string(),
  threadId: z.string(),
  startedBy: z.string(),
  createdAt: Time,
  updatedAt: Time,
})

export const Resumption = MilestoneRequest.pick({ parallel: true, budget: true })

export type MilestoneRequest = z.infer<typeof MilestoneRequest>
export type MilestonePreview = z.infer<typeof MilestonePreview>
export type MilestoneSettings = z.infer<typeof MilestoneSettings>
export type IssueText = z.infer<typeof IssueText>
export type MilestoneSetup = z.infer<typeof MilestoneSetup>
export type MilestoneStatus = z.infer<typeof MilestoneStatus>
export type MilestoneBlocker = z.infer<typeof MilestoneBlocker>
export type IssueStage = z.infer<typeof IssueStage>
export type BoardIssue = z.infer<typeof BoardIssue>
export type Board = z.infer<typeof Board>
export type Milestone = z.infer<typeof Milestone>
