import { z } from 'zod'
import { HarnessName } from '../../core/fields.ts'
import { amount, text } from '../../core/settings/values.ts'
import { Isolation, LanePolicy, RunMode } from './run.ts'

const minutes = z.number().positive().max(30_000)
const waitSeconds = z.number().positive().max(86_400)
const several = z.int().min(0).max(100)

export const perProject = {
  runMaxTurns: amount.default(24).describe('Worker turns before a run is blocked'),
  runTurnMinutes: minutes.default(60).describe("How long a run's turn may take, not counting waits"),
  runRetries: several.default(3).describe("Retries of a run's turn after transient errors"),
  runRetrySeconds: waitSeconds.default(2).describe('The wait before the first such retry; it doubles each time'),
  runRetryMaxSeconds: waitSeconds.default(60).describe('The longest such wait'),
  runReasks: several.default(2).describe('How often invalid structured output is asked for again'),
  runStallRepeats: z.int().min(2).max(20).default(3).describe('Turns with the same result that block a run'),
  runDiffCharacters: amount.max(100_000).default(60_000).describe("How much of the diff a run's supervisor is given"),
  runMode: RunMode.default('default').describe("With `plan`, the worker's first turn is a read-only plan"),
  runSupervisorMode: RunMode.default('default').describe('With `plan`, the supervisor lays out the remaining steps'),
  runSupervisorHarness: HarnessName.optional().describe("The harness of a run's supervisor; by default the worker's"),
  runSupervisorModel: text.optional().describe("The model of a run's supervisor"),
  runSupervisorEffort: text.optional().describe("The reasoning effort of a run's supervisor"),
  runBudget: text.optional().describe('What one run may spend'),
  runIsolation: Isolation.optional().describe('By default `none`, or `worktree` where another run is active'),
  runLanes: LanePolicy.optional().describe('By default `adaptive` in a worktree and `off` in place'),
  runLaneCount: amount.max(8).default(2).describe('Workers at once in a run, the first included'),
  runLaneErrorTurns: amount.default(2).describe('Turns running with errors from extra lanes that switch them off'),
  runLanePauseTurns: amount.default(2).describe('For how many turns they are then off'),
  checkMinutes: minutes.default(15).describe('How long a check or a set-up command may take'),
  checkOutputCharacters: z.int().min(200).max(8000).default(6000).describe("How much of a check's output is kept"),
  worktreeSetup: z.string().optional().describe('Run in each new worktree; by default detected, and `""` for none'),
  worktreeServe: text.optional().describe('Serves the project on `$PORT`, for trying a change'),
  worktreeTeardown: text.optional().describe('Run in each worktree before it is removed'),
  worktreeCopy: z
    .array(text)
    .default(['.env', '.env.*'])
    .describe('Ignored files to copy into each new worktree. A name with no slash matches at any depth'),
}
