import { mkdtempSync, rmSync, writeFileSync } from 'node:fs'
import { tmpdir } from 'node:os'
import { join } from 'node:path'
import { z } from 'zod'
import { CONFIGURATION } from '../judge.ts'
import type { Preset } from './preset.ts'

const McpCall = z.object({ 'gemini-cli': z.object({ mcp: z.object({ server_name: z.string() }) }) })

/** Read-only turns run in the mode `default`, where these rules outrank the user's allow rules. */
const POLICY = `
[[rule]]
toolName = ["run_shell_command", "write_file", "replace"]
decision = "ask_user"
priority = 100
modes = ["default"]

[[rule]]
toolName = ["write_file", "replace"]
argsPattern = '"file_path":"[^"]*(${CONFIGURATION})[/"]'
decision = "ask_user"
priority = 100

[[rule]]
toolName = ["ask_user", "enter_plan_mode"]
decision = "deny"
priority = 100
`

export const gemini: Preset = {
  title: 'Gemini CLI',
  program: 'gemini',
  args: ['--acp'],
  installCommand: 'npm install -g @google/gemini-cli',
  signIn: 'Run `gemini` and sign in, or set GEMINI_API_KEY.',
  tested: true,
  modelOption: '--model',

  async prepare({ permissions }) {
    const directory = mkdtempSync(join(tmpdir(), 'bullpen-gemini-'))
    writeFileSync(join(directory, 'bullpen.toml'), POLICY)
    return {
      args: ['--admin-policy', directory],
      modes: { read: 'default', write: permissions === 'ask' ? 'default' : 'autoEdit' },
      // An untrusted folder gets no MCP server and no word of that. Being refused this mode is the only sign.
      trialMode: 'autoEdit',
      cleanUp: () => rmSync(directory, { recursive: true, force: true }),
    }
  },

  actionOf({ kind, title, _meta }, teamServer) {
    if (McpCall.safeParse(_meta).data?.['gemini-cli'].mcp.server_name === teamServer) return { kind: 'team' }
    // It sends no input, but the title of a shell call is the whole command.
    return kind === 'execute' && title ? { kind: 'shell', command: title } : undefined
  },

  hintFor(message) {
    return /untrusted folder/i.test(message) ? 'Run `gemini` in that folder once, and trust it there.' : undefined
  },
}
