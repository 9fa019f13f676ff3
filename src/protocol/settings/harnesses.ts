import { text } from './values.ts'

/** Where each harness is found. A project may give these once it is trusted. */
export const harnessSettings = {
  claudeCommand: text.default('claude').describe('The Claude Code program: a name on PATH, or a path'),
  codexCommand: text.default('codex').describe('The Codex program: a name on PATH, or a path'),
  copilotSdk: text
    .optional()
    .describe('A directory in which the Copilot SDK is installed; by default it is looked for'),
}
