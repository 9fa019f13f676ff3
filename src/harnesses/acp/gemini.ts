import { mkdtempSync, rmSync, writeFileSync } from 'node:fs'
import { tmpdir } from 'node:os'
import { dirname, join } from 'node:path'
import { z } from 'zod'
import { realPath } from '../../workspace/paths.ts'
import { projectDirectories } from '../project/files.ts'
import { EXITED } from '../shell-shim.ts'
import { contentOf } from './calls.ts'
import { guardVariables } from './gemini-guard.ts'
import { ownRules, policyText, userAsks } from './gemini-policy.ts'
import { dotenvNames, geminiSettings } from './gemini-settings.ts'
import { findsShim, forgetfulShell, geminiShim } from './gemini-shell.ts'
import type { Preset } from './preset.ts'
import { geminiCode, refuseProjectCode } from './project-code.ts'

const McpCall = z.object({ 'gemini-cli': z.object({ mcp: z.object({ server_name: z.string() }) }) })
const FAILED = new RegExp(`${EXITED} \\d+\\s*$`)

export const gemini: Preset = {
  title: 'Gemini CLI',
  program: 'gemini',
  args: ['--acp'],
  installCommand: 'npm install -g @google/gemini-cli',
  signIn: 'Run `gemini` and choose Vertex AI or a company account, or set GEMINI_API_KEY where the hub starts.',
  signInArgs: [],
  tested: true,
  testedVersions: ['0.72'],
  modelOption: '--model',
  commandVariable: 'GEMINI_CLI_IN_SHELL',

  async prepare(options) {
    const { toolless, trusted, permissions, sandbox } = options
    if (!trusted && !toolless) refuseProjectCode(gemini.title, options, geminiCode)
    const settings = geminiSettings(options)
    const own = ownRules(settings)
    const takesDotenv = permissions === 'full' && trusted
    const emptied = takesDotenv ? [] : dotenvNames(options)
    const guarded = {
      directories: takesDotenv ? [] : projectDirectories(options.cwd).map(realPath),
      secretPaths: options.secretPaths.map(realPath),
      nodeOptions: options.env.NODE_OPTIONS,
    }
    const shim = sandbox && !settings.hasOwnSandbox ? geminiShim(sandbox, emptied) : undefined
    const plain = shim ? undefined : forgetfulShell(options.env.PATH ?? '', emptied)
    const shells = shim ? dirname(shim.program) : plain
    const directory = mkdtempSync(join(tmpdir(), 'bullpen-gemini-'))
    writeFileSync(join(directory, 'bullpen.toml'), policyText(options, settings, own))
    return {
      args: ['--admin-policy', directory],
      env: {
        ...Object.fromEntries(emptied.map((name) => [name, ''])),
        // Its own sandbox may be a container, which would not find the file.
        ...(!settings.hasOwnSandbox && guardVariables(guarded)),
        ...(shells && { PATH: `${shells}:${options.env.PATH}` }),
        ...(!trusted && toolless && { GEMINI_CLI_TRUST_WORKSPACE: 'false' }),
      },
      shim,
      usesShim: async (pid) => shim !== undefined && (await findsShim(pid, shim)),
      userAsks: (action) => userAsks(own, action),
      // An untrusted folder gets no MCP server and no word of that. Being refused the trial mode is the only sign.
      ...(!toolless && { modes: { read: 'plan', write: 'default' }, trialMode: 'autoEdit' }),
      cleanUp: () => plain && rmSync(plain, { recursive: true, force: true }),
      afterOpening: () => rmSync(directory, { recursive: true, force: true }),
    }
  },

  actionOf({ kind, title, _meta }, teamServer) {
    if (McpCall.safeParse(_meta).data?.['gemini-cli'].mcp.server_name === teamServer) return { kind: 'team' }
    if (kind === 'other') return { kind, paths: [] }
    // It sends no input, but the title of a shell call is the whole command.
    return kind === 'execute' && title ? { kind: 'shell', command: title.trim() } : undefined
  },

  hasFailed: (call) => call.kind === 'execute' && FAILED.test(contentOf(call)),

  hintFor(message) {
    return /untrusted folder/i.test(message) ? 'Run `gemini` in that folder once, and trust it there.' : undefined
  },
}
