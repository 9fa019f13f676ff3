import { existsSync } from 'node:fs'
import { join } from 'node:path'
import type { z } from 'zod'
import { isMapping } from '../../lib/json.ts'
import { homeOf, isWithinAny, listing, realPath, under } from '../../workspace/paths.ts'
import { STOOD_IN_BY_FILES } from '../../workspace/sandbox/stand-ins.ts'
import { textOf } from '../../workspace/text-file.ts'
import type { SessionOptions } from '../harness.ts'
import { projectDirectories } from '../project/files.ts'
import { INSTRUCTION_FILES } from '../project/linked-secrets.ts'
import type { RulesConfig } from './opencode-rules.ts'

// OpenCode reads a project's instructions again at every step, outside the sandbox, when a command may have put a link
// to a secret there. Its one switch against that turns off the project's settings too. So it is handed both.

/** Our agents are made from the default one, and no message can start another. */
const HANDLED_APART = ['agent', 'default_agent', 'mode', 'command']
const OUTSIDE_A_PROJECT = /^(\/|~\/|https?:)/

interface Given {
  env: Record<string, string>
  settings: object
  instructions: string[]
}

/**
 * A trusted project's settings. Variables can name only one file and one folder, so the settings that OpenCode has resolved
 * stand in for any others, less the entries in which it has masked a key.
 */
export function projectAsGiven(config: z.infer<typeof RulesConfig>, { cwd, env }: SessionOptions): Given | undefined {
  const directories = projectDirectories(cwd)
  const folder = directories.map((directory) => join(directory, '.opencode')).find((path) => listing(path).length > 0)
  const file = directories.flatMap((directory) => under(directory, STOOD_IN_BY_FILES)).find((path) => textOf(path))
  if (!folder && !file) return undefined
  const isWhole = (value: unknown) => !JSON.stringify(value).includes('"***"')
  const settings = Object.entries(config).flatMap(([key, value]) => {
    const rest = isMapping(value) ? Object.fromEntries(Object.entries(value).filter(([, one]) => isWhole(one))) : value
    return HANDLED_APART.includes(key) || !isWhole(rest) ? [] : [[key, rest]]
  })
  const namesFolder = folder && !env.OPENCODE_CONFIG_DIR
  // It then looks in that folder for the user's own instructions.
  const usersOwn = join(env.XDG_CONFIG_HOME || join(homeOf(env), '.config'), 'opencode/AGENTS.md')
  return {
    env: {
      ...(file && !env.OPENCODE_CONFIG && { OPENCODE_CONFIG: file }),
      ...(namesFolder && { OPENCODE_CONFIG_DIR: folder }),
    },
    settings: Object.fromEntries(settings),
    instructions: namesFolder ? [usersOwn] : [],
  }
}

/** Copies of the project's instructions that it would read, with those that its setting `instructions` names. */
export async function instructionsOf(
  { cwd, sandbox, secretPaths }: SessionOptions,
  named: string[],
): Promise<string[]> {
  const directories = projectDirectories(cwd)
  const found = (name: string) => directories.map((directory) => join(directory, name)).filter(existsSync)
  const usual = INSTRUCTION_FILES.map(found).find((some) => some.length > 0) ?? []
  const patterns = named.filter((path) => !OUTSIDE_A_PROJECT.test(path))
  const matched = patterns.length > 0 ? await matching(patterns, directories) : []
  const secrets = secretPaths.map(realPath)
  const files = [...new Set([...usual, ...matched])].filter((file) => !isWithinAny(secrets, realPath(file)))
  const copy = (file: string, at: number) =>
    sandbox?.directory.write(`instructions/${at}.md`, `Contents of ${file}:\n\n${textOf(file)}`)
  return [...named.filter((path) => !patterns.includes(path)), ...files.map((file, at) => copy(file, at) ?? file)]
}

async function matching(patterns: string[], directories: string[]): Promise<string[]> {
  const { glob } = await import('tinyglobby')
  const options = { absolute: true, dot: true, expandDirectories: false }
  return (await Promise.all(directories.map((cwd) => glob(patterns, { ...options, cwd })))).flat()
}
