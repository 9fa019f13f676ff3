import { z } from 'zod'
import { seconds, text } from './values.ts'

/** Where each harness is found, which a project may say once it is trusted, and how long one is waited for. */
export const harnessSettings = {
  claudeCommand: text.default('claude').describe('The Claude Code program: a name on PATH, or a path'),
  payWith: z
    .enum(['subscription', 'api-key'])
    .optional()
    .describe('What Claude Code uses where it has both a subscription and ANTHROPIC_API_KEY'),
  codexCommand: text.default('codex').describe('The Codex program: a name on PATH, or a path'),
  copilotSdk: text
    .optional()
    .describe('A directory in which the Copilot SDK is installed; by default it is looked for'),
  retryPatienceSeconds: seconds
    .default(15)
    .describe('A harness that would wait longer than this for a rate limit has its turn ended'),
}
