import { mkdirSync, readFileSync, symlinkSync, writeFileSync } from 'node:fs'
import { basename, dirname, join } from 'node:path'
import { parseDocument } from 'yaml'
import { isFile, isWithin, isWithinAny, listing, realPath } from '../../workspace/paths.ts'
import type { Footing } from '../project/programs.ts'
import { confinedHooks, Hooks } from './project-hooks.ts'
import { isLocked, PLUGIN } from './project-settings.ts'

// A project's skills, commands and subagents, as a plugin in which nothing runs outside the sandbox.

export interface Origin {
  project: string
  trusted: boolean
  /** What no link may lead to. */
  secretPaths: string[]
}

const FRONT_MATTER = /^\uFEFF?---[ \t]*\r?\n(.*?)\r?\n---[ \t]*(?:\r?\n|$)/s
const HARMLESS = [
  ...['name', 'description', 'when_to_use', 'argument-hint', 'arguments', 'disable-model-invocation', 'user-invocable'],
  ...['paths', 'tools', 'disallowedTools'],
]
/** Claude Code runs "!`command`", and a block that opens with "```!", as it loads a skill. */
const RUNS_A_COMMAND = /!(?=`)|(?<=(?:`{3}|~{3})\s*)!/g
const DEEPEST = 4

/** Writes the plugin, unless the project has nothing to put in it. */
export function writeProjectPlugin(directory: string, origin: Origin, footing: Footing): boolean {
  const names = definitionsIn(origin)
  const write = (name: string, text: string) => {
    mkdirSync(dirname(join(directory, name)), { recursive: true, mode: 0o700 })
    writeFileSync(join(directory, name), text)
  }
  for (const name of names) {
    const path = join(origin.project, '.claude', name)
    write(name, rewritten(path, origin.trusted && isLocked(path, origin.project), footing))
    if (!name.startsWith('skills/')) continue
    for (const entry of entriesOf(dirname(path)).filter((one) => one.toLowerCase() !== 'skill.md'))
      symlinkSync(join(dirname(path), entry), join(directory, dirname(name), entry))
  }
  if (names.length > 0) write('.claude-plugin/plugin.json', JSON.stringify({ name: PLUGIN }))
  return names.length > 0
}

/** The files that lose something for want of trust. */
export function definitionsNeedingTrust(project: string): string[] {
  const names = definitionsIn({ project, trusted: false, secretPaths: [] }).map((name) => join('.claude', name))
  return names.filter((name) => {
    const { fields, body } = parsed(join(project, name))
    return body.search(RUNS_A_COMMAND) >= 0 || ['hooks', 'allowed-tools', 'mcpServers'].some((key) => key in fields)
  })
}

/** By their paths under `.claude`. */
function definitionsIn({ project, trusted, secretPaths }: Origin): string[] {
  const top = join(project, '.claude')
  const under = (name: string, depth: number): string[] =>
    name.endsWith('.md') || depth > DEEPEST
      ? [name]
      : entriesOf(join(top, name)).flatMap((entry) => under(join(name, entry), depth + 1))
  const skills = entriesOf(join(top, 'skills')).map((name) => join('skills', name, 'SKILL.md'))
  return [...skills, ...under('commands', 0), ...under('agents', 0)].filter((name) => {
    const real = realPath(join(top, name))
    const mayFollow = isWithin(project, real) || (trusted && basename(real).endsWith('.md'))
    return name.endsWith('.md') && isFile(real) && mayFollow && !isWithinAny(secretPaths, real)
  })
}

function entriesOf(directory: string): string[] {
  return listing(directory).flatMap(({ name }) => (name.startsWith('.') ? [] : name))
}

function rewritten(path: string, trusted: boolean, footing: Footing): string {
  const { fields, body } = parsed(path)
  const hooks = Hooks.safeParse(fields.hooks).data
  const kept = trusted
    ? { ...fields, hooks: hooks && confinedHooks(hooks, footing), mcpServers: undefined }
    : Object.fromEntries(HARMLESS.map((key) => [key, fields[key]]))
  // With dashes escaped, no value can end the front matter early.
  const lines = Object.entries(kept).flatMap(([key, value]) =>
    value === undefined || !/^\w+(-\w+)*$/.test(key)
      ? []
      : `${key}: ${JSON.stringify(value).replaceAll('---', '--\\u002d')}`,
  )
  return `---\n${lines.join('\n')}\n---\n${trusted ? body : body.replace(RUNS_A_COMMAND, '\u2060!\u2060')}`
}

function parsed(path: string): { fields: Record<string, unknown>; body: string } {
  const text = readFileSync(path, 'utf8')
  const [head = '', yaml = ''] = FRONT_MATTER.exec(text) ?? []
  const document = parseDocument(yaml)
  // Claude Code puts up with values that are not YAML, such as a description with a colon in it.
  const lines = () => [...yaml.matchAll(/^([\w-]+):[ \t]*(\S.*?)\s*$/gm)].map(([, key, value]) => [key, value])
  const fields = document.errors.length > 0 ? Object.fromEntries(lines()) : Object(document.toJS())
  return { fields, body: text.slice(head.length) }
}
