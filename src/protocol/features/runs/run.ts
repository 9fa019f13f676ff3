import { z } from 'zod'
import { AgentSpec } from '../../core/agent.ts'
import { HarnessName, Id, MemberName, Permissions, Text, Time, Words } from '../../core/fields.ts'
import { Spend } from '../spend/spend.ts'
import { Wait } from '../workflows/wait.ts'
import { CheckResult, Evidence } from './evidence.ts'

export const RunStatus = z.enum([
  'working',
  'supervising',
  'repairing',
  'blocked',
  'completed',
  'interrupted',
  'cancelled',
])
export const Blocker = z.enum(['turns', 'budget', 'stall', 'checks', 'supervisor', 'error', 'baseline', 'checkout'])
export const Isolation = z.enum(['none', 'worktree'])
export const LanePolicy = z.enum(['off', 'adaptive', 'always'])
export const RunMode = z.enum(['default', 'plan'])

export const PlanStep = z.object({
  step: z.string(),
  status: z.enum(['pending', 'in_progress', 'completed']),
  independent: z.boolean().default(false).describe('Someone else could do it now, in a separate checkout'),
})

/** What the worker says at the end of a turn. */
export const WorkerHandoff = z.object({
  summary: z.string().describe('What this turn did, in a few sentences'),
  plan: z.array(PlanStep).describe('Every step to the goal, finished ones included'),
  evidence: z.array(z.string()).describe('What shows that it works'),
  unresolved: z.array(z.string()).describe('Whatever still stands between this and the goal'),
  completionClaim: z.boolean().describe('Whether the whole goal is met'),
  commitMessage: z.string().nullish().describe('For the commit of a run in a worktree; the latest one counts'),
})

/** What the supervisor says of it. */
export const SupervisorDecision = z.object({
  action: z.enum(['continue', 'repair', 'complete', 'blocked']),
  rationale: z.string().describe('Why, in a few sentences'),
  nextInstruction: z.string().nullable().default(null).describe('What the worker should do next'),
  memoryAction: z.enum(['none', 'review', 'consolidate']).default('none'),
})

/** What someone asks for. What is left out comes from the project's settings. */
export const RunRequest = z.strictObject({
  goal: Words.max(50_000),
  cwd: Text.startsWith('/', 'must be an absolute path'),
  checks: z.array(Words.max(4000)).max(20).optional().describe('An empty list means none'),
  harness: HarnessName.optional().describe('Of both roles'),
  acpCommand: Text.max(4000).optional(),
  model: Id.optional(),
  effort: Id.optional(),
  mode: RunMode.optional(),
  supervisorHarness: HarnessName.optional(),
  supervisorModel: Id.optional(),
  supervisorEffort: Id.optional(),
  supervisorMode: RunMode.optional(),
  permissions: Permissions.optional(),
  maxTurns: z.int().positive().optional(),
  turnMinutes: z.number().positive().max(30_000).optional(),
  budget: Id.optional().describe('Such as `$5` or `2m tokens`'),
  isolation: Isolation.optional(),
  lanes: LanePolicy.optional(),
  agent: MemberName.optional().describe("The worker; by default the project's standing run agent"),
})

const RunRole = z.object({
  name: z.string(),
  harness: HarnessName,
  acpCommand: z.string().optional(),
  model: z.string().optional(),
  effort: z.string().optional(),
  role: z.string().optional(),
  memory: AgentSpec.shape.memory,
  mode: RunMode,
})

/** What a run was set up with. Resuming or revising it can change only the cap, the budget and the worker's name. */
export const RunSettings = z.object({
  worker: RunRole,
  supervisor: RunRole,
  permissions: Permissions,
  checks: z.array(z.string()),
  checksFrom: z.enum(['request', 'settings', 'detected']),
  checksIn: z.string().optional().describe('The package whose checks were detected, from the top of the checkout'),
  checkMinutes: z.number(),
  checkOutputCharacters: z.int(),
  maxTurns: z.int(),
  turnMinutes: z.number(),
  retries: z.int(),
  retrySeconds: z.number(),
  retryMaxSeconds: z.number(),
  reasks: z.int(),
  stallRepeats: z.int(),
  diffCharacters: z.int(),
  budget: z.string().nullable(),
  isolation: Isolation,
  setupCommand: z.string().nullable().describe('Run in each new worktree'),
  copyFiles: z.array(z.string()).describe('Patterns of ignored files to copy into each new worktree'),
  lanes: LanePolicy,
  laneCount: z.int(),
  laneErrorTurns: z.int(),
  lanePauseTurns: z.int(),
})

export const RunSetup = z.object({
  goal: z.string(),
  project: z.string(),
  cwd: z.string().describe('Where it was started'),
  checkout: z.string().describe('The top of the working tree round `cwd`'),
  base: z.string().optional().describe('The branch that it last landed on, or else began on, if that is known'),
  settings: RunSettings,
  warnings: z.array(z.string()),
  applied: z.boolean().default(false).describe('Its branch has been brought into `checkout`'),
})

/** What a run's driver is told of a change request. */
export const Revision = z.object({
  id: z.string().describe('The message that holds the request'),
  settings: RunSettings,
  afresh: z.boolean().describe('The work so far has landed, so the run starts again from its base'),
})

const Unnamed = RunRole.omit({ name: true })

/** What a runner is asked to prepare. `agent` is what the worker is now, if the request names one that exists. */
export const WantedRun = z.object({
  request: RunRequest,
  agent: AgentSpec.optional(),
})

/** A runner's answer to a request. The hub, which knows of the other runs, settles the rest. */
export const PreparedRun = RunSetup.omit({ applied: true }).extend({
  projectRoot: z.string().describe('Not `checkout` if that is a worktree of ours'),
  settings: RunSettings.extend({ worker: Unnamed, supervisor: Unnamed }).partial({ isolation: true, lanes: true }),
})

export const Review = SupervisorDecision.extend({
  turn: z.int(),
  summary: z.string().describe("The worker's, for that turn"),
  overruled: z.array(z.string()).describe('Why the gate stayed shut although the action was `complete`'),
})

/** The part of a run's checkpoint that people see. The defaults are those of a run that has none yet. */
export const RunProgress = z.object({
  status: RunStatus.default('working'),
  detail: z.string().default('Starting').describe('What it is doing, or why it has stopped'),
  blockedBy: Blocker.nullable().default(null),
  turns: z.int().default(0).describe('Worker turns finished'),
  workspace: z
    .object({ root: z.string(), cwd: z.string(), branch: z.string().nullable().describe('Set for a worktree') })
    .nullable()
    .default(null),
  startTree: z.string().nullable().default(null).describe('What its changes are counted from'),
  baseline: z.array(CheckResult).nullable().default(null).describe('The checks before the first turn'),
  excused: z
    .array(z.string())
    .default([])
    .describe('Detected lint and type checks that failed then, and need not pass'),
  others: z
    .object({
      apart: z.array(z.string()).describe('Their changes to these are not in `evidence.changes`'),
      mixed: z.array(z.string()).describe("Their changes to these cannot be told from the worker's"),
    })
    .default({ apart: [], mixed: [] })
    .describe('In place, the files that someone else changed meanwhile; the last 100 of each kind'),
  handoff: WorkerHandoff.nullable().default(null).describe("The worker's latest, with the plan"),
  evidence: Evidence.nullable().default(null).describe('The latest check results and changes'),
  decisions: z.array(Review).default([]).describe('Oldest first; the last 30'),
})

export const Run = z.object({
  id: z.string(),
  ...RunSetup.shape,
  ...RunProgress.shape,
  active: z.boolean().describe('False once it has stopped: blocked, completed, interrupted or cancelled'),
  verified: z.boolean().describe('It completed, and there were checks to pass'),
  waits: z.array(Wait),
  waitingFor: z.string().nullable().describe('The first of those in words, such as an approval, a quota or a runner'),
  usage: Spend,
  channel: z.string(),
  threadId: z.string().describe("A person's message there steers it"),
  startedBy: z.string(),
  createdAt: Time,
  updatedAt: Time,
})

export type RunStatus = z.infer<typeof RunStatus>
export type Blocker = z.infer<typeof Blocker>
export type PlanStep = z.infer<typeof PlanStep>
export type WorkerHandoff = z.infer<typeof WorkerHandoff>
export type SupervisorDecision = z.infer<typeof SupervisorDecision>
export type RunRequest = z.infer<typeof RunRequest>
export type RunRole = z.infer<typeof RunRole>
export type RunSettings = z.infer<typeof RunSettings>
export type RunSetup = z.infer<typeof RunSetup>
export type Revision = z.infer<typeof Revision>
export type WantedRun = z.infer<typeof WantedRun>
export type PreparedRun = z.infer<typeof PreparedRun>
export type Review = z.infer<typeof Review>
export type RunProgress = z.infer<typeof RunProgress>
export type Run = z.infer<typeof Run>
