import { existsSync } from 'node:fs'
import { dirname, join, resolve } from 'node:path'
import { parse } from 'jsonc-parser'
import { isMapping } from '../../lib/json.ts'
import { sha256 } from '../../lib/sha256.ts'
import { unlessSecret } from '../../workspace/opened.ts'
import { homeOf, isFile, isWithin, leadsToSecret, realPath, under } from '../../workspace/paths.ts'
import { STOOD_IN_BY_FILES } from '../../workspace/sandbox/stand-ins.ts'
import { textOf } from '../../workspace/text-file.ts'
import type { SessionOptions } from '../harness.ts'
import { projectDirectories } from '../project/files.ts'
import { INSTRUCTION_FILES } from '../project/linked-secrets.ts'

// OpenCode reads a project's instructions again at every step, outside the sandbox, when a command may have put a link
// to a secret there. Its one switch against that turns off the project's settings too. So it is handed both.

const OUTSIDE_A_PROJECT = /^(\/|~\/|https?:)/

interface Given {
  env: Record<string, string>
  /** With the user's inline settings on top. */
  settings: unknown
  instructions: string[]
}

/** A trusted project's settings, from the files that OpenCode would read. `opencode debug config` masks their keys. */
export function projectAsGiven(options: SessionOptions, inline: unknown): Given {
  const { cwd, env } = options
  const directories = projectDirectories(cwd)
  const folders = directories.map((directory) => join(directory, '.opencode'))
  const files = [...directories.toReversed(), ...folders].flatMap((place) => under(place, STOOD_IN_BY_FILES))
  const settings = [...files.map((file) => settingsIn(file, options)), inline].reduce(overlaid)
  // Tools are files that no setting names, and a variable can name one folder.
  const withTools = folders.find((folder) => under(folder, ['tool', 'tools']).some(existsSync))
  if (!withTools || env.OPENCODE_CONFIG_DIR) return { env: {}, settings, instructions: [] }
  // It then looks in that folder for the user's own instructions.
  const usersOwn = join(env.XDG_CONFIG_HOME || join(homeOf(env), '.config'), 'opencode/AGENTS.md')
  return { env: { OPENCODE_CONFIG_DIR: withTools }, settings, instructions: [usersOwn] }
}

/** `{file:PATH}` stands for a file's text, and is relative to the settings that it is in. One in the workspace is copied. */
function settingsIn(file: string, { sandbox, secretPaths }: SessionOptions): unknown {
  const safe = (path: string) => {
    if (!sandbox || !isWithin(sandbox.policy.root, path)) return path
    const text = existsSync(path) ? unlessSecret(path, secretPaths.map(realPath), textOf) : ''
    return sandbox.directory.write(`files/${sha256(path)}`, text)
  }
  const given = (_: string, path: string) => `{file:${JSON.stringify(safe(resolve(dirname(file), path))).slice(1, -1)}}`
  return parse(textOf(file).replace(/\{file:(?!~\/)([^}]+)\}/g, given)) ?? {}
}

/** Unlike in Claude Code's settings, a later list replaces an earlier one: it may be a server's command. */
function overlaid(weaker: unknown, stronger: unknown): unknown {
  if (!isMapping(weaker) || !isMapping(stronger)) return stronger ?? weaker
  const keys = Object.keys({ ...weaker, ...stronger })
  return Object.fromEntries(keys.map((key) => [key, overlaid(weaker[key], stronger[key])]))
}

/** Copies of the project's instructions that it would read, with those that its setting `instructions` names. */
export async function instructionsOf(
  { cwd, sandbox, secretPaths }: SessionOptions,
  named: string[],
): Promise<string[]> {
  const directories = projectDirectories(cwd)
  const found = (name: string) => directories.map((directory) => join(directory, name)).filter(isFile)
  const usual = INSTRUCTION_FILES.map(found).find((some) => some.length > 0) ?? []
  const patterns = named.filter((path) => !OUTSIDE_A_PROJECT.test(path))
  const all = [
    ...usual,
    ...patterns.flatMap(found),
    ...(patterns.length > 0 ? await matching(patterns, directories) : []),
  ]
  const secrets = secretPaths.map(realPath)
  const files = [...new Set(all.filter((file) => !leadsToSecret(file, secrets)).map(realPath))]
  const copy = (file: string, at: number) =>
    sandbox?.directory.write(`instructions/${at}.md`, `Contents of ${file}:\n\n${unlessSecret(file, secrets, textOf)}`)
  return [...named.filter((path) => !patterns.includes(path)), ...files.map((file, at) => copy(file, at) ?? file)]
}

async function matching(patterns: string[], directories: string[]): Promise<string[]> {
  const { glob } = await import('tinyglobby')
  const options = { absolute: true, dot: true, expandDirectories: false, followSymbolicLinks: false }
  return (await Promise.all(directories.map((cwd) => glob(patterns, { ...options, cwd })))).flat()
}
