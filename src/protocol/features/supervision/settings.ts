import { z } from 'zod'
import { HarnessName } from '../../core/fields.ts'
import { amount, seconds, text } from '../../core/settings/values.ts'
import { LOOP_DEFAULTS } from './loop-options.ts'
import { SupervisionMode } from './supervision.ts'

const repeats = z.int().min(2).max(20)

export const hubWide = {
  whispersBeforePause: z.int().min(0).default(2).describe('Whispers that did not help before an agent is paused'),
  failedTurnsInARow: amount.default(3).describe('Failed turns in a row that count as being stuck'),
  interruptSeconds: seconds.default(10).describe('How long a harness has to obey an interrupt before it is restarted'),
}

export const perProject = {
  supervision: SupervisionMode.default('on').describe('`on` for the rules and a model, `rules` alone, or `off`'),
  supervisorHarness: HarnessName.optional().describe("The harness of the supervising model; by default the agent's"),
  supervisorModel: text.optional().describe('The supervising model; by default the cheapest that the harness offers'),
  supervisorWindow: amount.max(200).default(20).describe('The latest events that the supervising model is shown'),
  supervisorEverySteps: amount.default(5).describe('Tool calls between two looks by the supervising model'),
  supervisorSeconds: seconds.default(90).describe('How long the supervising model has for a verdict'),
  loopRepeats: repeats.default(LOOP_DEFAULTS.repeats).describe('Identical steps in a row that count as a loop'),
  loopRounds: repeats.default(LOOP_DEFAULTS.rounds).describe('The same for a failing step, or a cycle of several'),
  loopErrors: repeats.default(LOOP_DEFAULTS.errors).describe('The same for one error, whatever is tried between'),
  loopPollSeconds: seconds.default(LOOP_DEFAULTS.pollSeconds).describe('A wait this long makes a repeat deliberate'),
  recoverySteps: amount.default(30).describe('Tool calls with no finding after which earlier whispers are forgotten'),
  silenceMinutes: seconds.default(10).describe('How long a turn may be silent, with no tool running and nobody asked'),
  longCallMinutes: seconds.default(120).describe('How long one tool call runs before `#alerts` is told'),
}
