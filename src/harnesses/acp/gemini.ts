import { mkdtempSync, rmSync, writeFileSync } from 'node:fs'
import { tmpdir } from 'node:os'
import { join } from 'node:path'
import { z } from 'zod'
import type { Preset } from './preset.ts'

const McpCall = z.object({ 'gemini-cli': z.object({ mcp: z.object({ server_name: z.string() }) }) })

/**
 * Read-only turns run in plan mode, which alone would yield to the user's allow rules and hide the team's tools. These
 * rules outrank both. Other turns run in the mode `default`: `autoEdit` would pass over every rule about edits.
 */
const POLICY = `
[[rule]]
toolName = ["run_shell_command", "write_file", "replace", "mcp_*"]
decision = "ask_user"
priority = 100
modes = ["plan"]

[[rule]]
toolName = ["ask_user", "enter_plan_mode", "exit_plan_mode"]
decision = "deny"
priority = 100
`

const NO_TOOLS = `
[[rule]]
toolName = "*"
decision = "deny"
priority = 100
`

export const gemini: Preset = {
  title: 'Gemini CLI',
  program: 'gemini',
  args: ['--acp'],
  installCommand: 'npm install -g @google/gemini-cli',
  signIn: 'Run `gemini` and sign in, or set GEMINI_API_KEY.',
  signInArgs: [],
  tested: true,
  modelOption: '--model',
  commandVariable: 'GEMINI_CLI_IN_SHELL',

  async prepare({ toolless }) {
    const directory = mkdtempSync(join(tmpdir(), 'bullpen-gemini-'))
    writeFileSync(join(directory, 'bullpen.toml'), toolless ? NO_TOOLS : POLICY)
    return {
      args: ['--admin-policy', directory],
      // An untrusted folder gets no MCP server and no word of that. Being refused the trial mode is the only sign.
      ...(!toolless && { modes: { read: 'plan', write: 'default' }, trialMode: 'autoEdit' }),
      afterOpening: () => rmSync(directory, { recursive: true, force: true }),
    }
  },

  actionOf({ kind, title, _meta }, teamServer) {
    if (McpCall.safeParse(_meta).data?.['gemini-cli'].mcp.server_name === teamServer) return { kind: 'team' }
    if (kind === 'other') return { kind, paths: [] }
    // It sends no input, but the title of a shell call is the whole command.
    return kind === 'execute' && title ? { kind: 'shell', command: title } : undefined
  },

  hintFor(message) {
    return /untrusted folder/i.test(message) ? 'Run `gemini` in that folder once, and trust it there.' : undefined
  },
}
