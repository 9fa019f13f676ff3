import { z } from 'zod'
import { text } from './values.ts'

export const terminalUiSettings = {
  notify: z
    .enum(['bell', 'desktop', 'both', 'off'])
    .default('bell')
    .describe('How the terminal UI tells you of a mention, a DM or an approval'),
  feedbackRepository: text
    .regex(/^(?:https:\/\/[^\s/]+\/)?[\w.-]+\/[\w.-]+\/?$/, 'must be OWNER/NAME on GitHub, or the URL of a repository')
    .optional()
    .describe('Where `/feedback` opens a report: OWNER/NAME on GitHub, or the URL of a repository'),
}

/** With `harness` and `model`, what `/harness` chooses. */
export const harnessChoiceSettings = {
  acpCommand: text.optional().describe('The preset or command of new agents of the acp harness'),
  provider: text
    .optional()
    .describe("Where the model comes from: bedrock, vertex or foundry for Claude Code, or a provider's id for Codex"),
}
