import { readdirSync, statSync } from 'node:fs'
import { join, resolve } from 'node:path'
import { parse, stringify } from 'smol-toml'
import { z } from 'zod'
import { orUndefined } from '../../lib/or-undefined.ts'
import { isWithinAny, realPath } from '../../workspace/paths.ts'
import { textOf } from '../../workspace/text-file.ts'
import type { SessionOptions } from '../harness.ts'
import type { Action } from '../judge.ts'
import { commandsIn } from '../own-rules.ts'
import type { GeminiSettings } from './gemini-settings.ts'

const Names = z.union([z.string().transform((name) => [name]), z.array(z.string())])
/** Only fields that Gemini is sure to accept: for one that it does not, it would drop all our rules. */
const Rule = z.object({
  toolName: Names.default(['*']),
  commandPrefix: Names.optional(),
  commandRegex: z.string().optional(),
  argsPattern: z.string().optional(),
  mcpName: z.string().optional(),
  subagent: z.string().optional(),
  interactive: z.boolean().optional(),
  toolAnnotations: z.record(z.string(), z.unknown()).optional(),
  denyMessage: z.string().optional(),
  decision: z.enum(['allow', 'ask_user', 'deny']),
  priority: z.number().int().min(0).max(999),
  modes: z.array(z.string()).optional(),
})
export type Rule = z.infer<typeof Rule>

const SHELL = 'run_shell_command'
const EDITS = ['write_file', 'replace']
const SEARCHES = ['grep_search', 'glob', 'read_many_files']
const TOP = 999

/** The user's own rules, and what their settings exclude, as rules. */
export function ownRules({ home, policyPaths, excluded }: GeminiSettings): Rule[] {
  const extensions = entriesOf(join(home, 'extensions')).map((extension) => join(extension, 'policies'))
  const places = [...(policyPaths.length > 0 ? policyPaths : [join(home, 'policies')]), ...extensions]
  const files = places.flatMap((place) => [place, ...entriesOf(place)]).filter((path) => path.endsWith('.toml'))
  const denials = excluded.map((entry): Rule => {
    const [, tool = entry, prefix] = /^(\w+)\((.*)\)$/.exec(entry) ?? []
    const name = tool === 'ShellTool' ? SHELL : tool
    return { toolName: [name], ...(prefix && { commandPrefix: [prefix] }), decision: 'deny', priority: TOP }
  })
  return [...files.flatMap(rulesIn), ...denials]
}

/**
 * Rules that outrank the user's, and make Gemini ask about whatever we decide. Theirs are repeated above ours, so that
 * what they deny stays denied. Read-only turns run in plan mode, which alone would yield to their allow rules and hide
 * the team's tools. Other turns run in the mode `default`: `autoEdit` would pass over every rule about edits.
 */
export function policyText(options: SessionOptions, settings: GeminiSettings, own: Rule[]): string {
  if (options.toolless) return stringify({ rule: [{ toolName: '*', decision: 'deny', priority: TOP }] })
  // Its file tools reach only these directories, and a search does not say where it looks.
  const reach = [options.cwd, ...settings.included].map((path) => realPath(resolve(options.cwd, path)))
  const reachesSecret = options.secretPaths.some((path) => isWithinAny(reach, realPath(path)))
  const files = [...EDITS, ...(reachesSecret ? ['read_file', 'list_directory'] : [])]
  const denied = ['ask_user', 'enter_plan_mode', 'exit_plan_mode', ...(reachesSecret ? SEARCHES : [])]
  const rule = [
    { toolName: denied, decision: 'deny', priority: TOP },
    ...asking([...files, SHELL], 'plan', own),
    { toolName: 'mcp_*', decision: 'ask_user', priority: 0, modes: ['plan'] },
    ...asking([...files, ...(options.sandbox?.covers('write') ? [SHELL] : [])], 'default', own),
  ]
  return stringify({ rule })
}

function asking(tools: string[], mode: string, own: Rule[]): object[] {
  const repeated = own.flatMap((rule) => {
    const named = tools.filter((tool) => isFor(rule, tool) && (rule.modes?.includes(mode) ?? true))
    const decision = rule.decision === 'deny' ? 'deny' : 'ask_user'
    const priority = Math.max(1, rule.priority)
    return named.map((toolName) => ({ ...rule, toolName, decision, priority, modes: [mode] }))
  })
  return [...repeated, { toolName: tools, decision: 'ask_user', priority: 0, modes: [mode] }]
}

/** Whether a rule of the user's says to ask about this. One that goes by a pattern is taken to, whatever the call. */
export function userAsks(own: Rule[], action: Action): boolean {
  const asks = (tool: string, command = '') => {
    const fitting = own.filter(
      (rule) =>
        isFor(rule, tool) &&
        (rule.commandPrefix?.some((prefix) => `${command} `.startsWith(`${prefix.trim()} `)) ?? true) &&
        (rule.decision === 'ask_user' || !(rule.argsPattern || rule.commandRegex || rule.modes)),
    )
    return fitting.sort((a, b) => b.priority - a.priority)[0]?.decision === 'ask_user'
  }
  if (action.kind === 'shell') return commandsIn(action.command).some((command) => asks(SHELL, command))
  if (action.kind === 'edit') return EDITS.some((tool) => asks(tool))
  return action.kind === 'read' && ['read_file', 'list_directory', ...SEARCHES].some((tool) => asks(tool))
}

function isFor(rule: Rule, tool: string): boolean {
  if (rule.mcpName || ((rule.commandPrefix || rule.commandRegex) && tool !== SHELL)) return false
  return rule.toolName.some((name) => name === tool || name === '*')
}

function rulesIn(file: string): Rule[] {
  // Gemini too passes over a file that it cannot read.
  return orUndefined(() => z.object({ rule: z.array(Rule) }).parse(parse(textOf(file))).rule) ?? []
}

function entriesOf(directory: string): string[] {
  if (!statSync(directory, { throwIfNoEntry: false })?.isDirectory()) return []
  return readdirSync(directory).map((name) => join(directory, name))
}
