import { join } from 'node:path'
import { parse } from 'jsonc-parser'
import { z } from 'zod'
import { homeOf, withHome } from '../../workspace/paths.ts'
import { textOf } from '../../workspace/text-file.ts'
import type { SessionOptions } from '../harness.ts'
import { projectDirectories } from '../project/files.ts'
import { namesToBlank } from './gemini-guard.ts'

/** What matters to us in the settings that Gemini CLI will read. */
export interface GeminiSettings {
  /** The user's `.gemini` directory. */
  home: string
  policyPaths: string[]
  excluded: string[]
  /** Directories that count as part of the workspace. */
  included: string[]
  /** It would move itself or its commands into a sandbox of its own, where our shell is not. */
  hasOwnSandbox: boolean
}

const Strings = z.array(z.string()).catch([])
const Settings = z.object({
  policyPaths: Strings,
  tools: z.object({ exclude: Strings, sandbox: z.unknown().optional() }).optional(),
  context: z.object({ includeDirectories: Strings }).optional(),
  security: z.object({ toolSandboxing: z.unknown().optional() }).optional(),
})

const SYSTEM = process.platform === 'darwin' ? '/Library/Application Support/GeminiCli' : '/etc/gemini-cli'

export function geminiSettings({ cwd, env, args = [], acpCommand = '' }: SessionOptions): GeminiSettings {
  const home = join(env.GEMINI_CLI_HOME || homeOf(env), '.gemini')
  const files = [
    env.GEMINI_CLI_SYSTEM_DEFAULTS_PATH || join(SYSTEM, 'system-defaults.json'),
    ...[home, join(cwd, '.gemini')].map((directory) => join(directory, 'settings.json')),
    env.GEMINI_CLI_SYSTEM_SETTINGS_PATH || join(SYSTEM, 'settings.json'),
  ]
  const all = files.flatMap((file) => Settings.safeParse(parse(textOf(file))).data ?? [])
  const expanded = (paths: string[]) => paths.map((path) => withHome(path, homeOf(env)))
  return {
    home,
    policyPaths: expanded(all.flatMap(({ policyPaths }) => policyPaths)),
    excluded: all.flatMap(({ tools }) => tools?.exclude ?? []),
    included: expanded(all.flatMap(({ context }) => context?.includeDirectories ?? [])),
    hasOwnSandbox:
      all.some(({ tools, security }) => tools?.sandbox || security?.toolSandboxing) ||
      !/^(0|false|)$/i.test(env.GEMINI_SANDBOX ?? '') ||
      /(^|\s)(-s|--sandbox)\b/.test([acpCommand, ...args].join(' ')),
  }
}

/** What the project's `.env` files would add to Gemini's variables as they are now. */
export function dotenvNames({ cwd, env }: SessionOptions): string[] {
  const texts = projectDirectories(cwd).map((directory) => textOf(join(directory, '.env')))
  return namesToBlank(texts.join('\n'), env)
}
