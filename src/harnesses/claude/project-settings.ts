import { isAbsolute, join, resolve } from 'node:path'
import { z } from 'zod'
import { isMapping } from '../../lib/json.ts'
import { BullpenError } from '../../protocol/core/errors.ts'
import { isWithin, realPath } from '../../workspace/paths.ts'
import { jsonIn } from '../project/files.ts'
import { confinedCommand, type Footing, harmlessVariables, runsUnconfined } from '../project/programs.ts'
import { confinedHooks, Hooks } from './project-hooks.ts'

// What of a project's settings is handed on to a Claude Code that does not read them itself.

export const PLUGIN = 'project'
export const SETTINGS_FILES = ['.claude/settings.json', '.claude/settings.local.json']

const List = z.array(z.string()).optional()
const Limits = z.object({
  permissions: z.object({ deny: List, ask: List }).optional(),
  sandbox: z
    .object({
      filesystem: z.object({ denyRead: List, denyWrite: List }).optional(),
      network: z.object({ deniedDomains: List }).optional(),
    })
    .optional(),
  disabledMcpjsonServers: List,
})
const Trusted = z.looseObject({
  permissions: z.object({ allow: List, additionalDirectories: List }).optional(),
  sandbox: z
    .object({
      excludedCommands: List,
      filesystem: z.object({ allowWrite: List }).optional(),
      network: z.object({ allowedDomains: List }).optional(),
    })
    .optional(),
  env: z.record(z.string(), z.coerce.string()).default({}),
  hooks: Hooks.optional(),
  disableAllHooks: z.boolean().optional(),
  enabledPlugins: z.record(z.string(), z.unknown()).default({}),
  extraKnownMarketplaces: z.record(z.string(), z.object({ source: z.object({ source: z.string() }) })).default({}),
})

const HELPERS = ['apiKeyHelper', 'awsAuthRefresh', 'awsCredentialExport', 'gcpAuthRefresh', 'otelHeadersHelper']
/** Settings given by a flag may do more than a project's, so no key is handed on that we do not know. */
const PREFERENCES = [
  ...['model', 'effortLevel', 'alwaysThinkingEnabled', 'language', 'outputStyle', 'attribution', 'includeCoAuthoredBy'],
  ...['includeGitInstructions', 'respectGitignore', 'claudeMdExcludes', 'autoMemoryEnabled'],
]

/** The rules in a directory's settings that only hold an agent back. Their paths are taken from `root`. */
export function limitsIn(directory: string, root: string): z.infer<typeof Limits>[] {
  return SETTINGS_FILES.map((name) => anchored(read(Limits, join(directory, name)), root))
}

/** The rest of a trusted checkout's settings, weakest first. */
export function trustedIn(project: string, root: string, footing: Footing): object[] {
  const files = SETTINGS_FILES.map((name) => join(project, name)).filter((path) => isLocked(path, project))
  const all = files.map((path) => read(Trusted, path))
  const hasHooks = !all.findLast(({ disableAllHooks }) => disableAllHooks !== undefined)?.disableAllHooks
  const isFree = runsUnconfined(footing)
  return all.map(({ permissions, sandbox, env, hooks, enabledPlugins, extraKnownMarketplaces, ...rest }) => {
    // A plugin's hooks run outside the sandbox, and one from a directory is read where it lies.
    const isLocal = (plugin: string) =>
      /^(directory|file)$/.test(extraKnownMarketplaces[plugin.split('@')[1] ?? '']?.source.source ?? '')
    const helpers = HELPERS.flatMap((key) => {
      const command = rest[key]
      return typeof command === 'string' ? [[key, confinedCommand(command, footing)]] : []
    })
    return {
      ...anchored({ permissions, sandbox }, root),
      ...Object.fromEntries([...PREFERENCES.map((key) => [key, rest[key]]), ...helpers]),
      env: isFree ? env : harmlessVariables(env),
      hooks: hooks && hasHooks ? confinedHooks(hooks, footing) : undefined,
      enabledPlugins: Object.fromEntries(Object.entries(enabledPlugins).filter(([name]) => isFree || !isLocal(name))),
    }
  })
}

/** Whether agents are kept from editing a file of `.claude`. A link can lead from there into the workspace. */
export function isLocked(path: string, project: string): boolean {
  const real = realPath(path)
  const locked = ['.claude', '.agents'].map((name) => realPath(join(project, name)))
  return !isWithin(project, real) || locked.some((directory) => isWithin(directory, real))
}

/** Whether a file holds anything that only trust would hand on. */
export function needsTrust(path: string): boolean {
  const trusted = Trusted.safeParse(jsonIn(path)).data
  if (!trusted) return true
  const { permissions, sandbox, env, hooks, enabledPlugins } = trusted
  const isSet = (value: unknown): boolean =>
    typeof value === 'object' ? Object.values(value ?? {}).some(isSet) : !!value
  return isSet([
    permissions,
    sandbox,
    env,
    hooks,
    enabledPlugins,
    [...HELPERS, ...PREFERENCES].map((key) => trusted[key]),
  ])
}

/** As Claude Code combines its sources: lists add up, and otherwise the later one wins. */
export function merged(weaker: unknown, stronger: unknown): unknown {
  if (Array.isArray(weaker) && Array.isArray(stronger)) return [...weaker, ...stronger]
  if (!isMapping(weaker) || !isMapping(stronger)) return stronger ?? weaker
  const keys = Object.keys({ ...weaker, ...stronger })
  return Object.fromEntries(keys.map((key) => [key, merged(weaker[key], stronger[key])]))
}

export function read<S extends z.ZodType>(schema: S, path: string): z.output<S> {
  const { data, error } = schema.safeParse(jsonIn(path))
  if (!error) return data as z.output<S>
  const [{ path: keys = [], message = '' } = {}] = error.issues
  throw new BullpenError('invalid_settings', `${path}: "${keys.join('.')}" is not valid. ${message}.`, 'Correct it.')
}

type Lists = Record<string, string[] | undefined>
interface Paths {
  permissions?: Lists | undefined
  sandbox?: { filesystem?: Lists | undefined } | undefined
}

/** The project's skills and subagents come as a plugin, under whose name a rule has to know them too. */
function inPlugin(rule: string): string[] {
  return /^(Skill|Agent|Task)\(/.test(rule) ? [rule.replace('(', `(${PLUGIN}:`)] : []
}

/** Claude Code takes a path from where its settings lie, and these will lie elsewhere. */
function anchored<S extends Paths>(settings: S, root: string): S {
  const path = (given: string) => (isAbsolute(given) || given.startsWith('~') ? given : resolve(root, given))
  const rule = (given: string) => [
    ...inPlugin(given),
    given.replace(/^(Read|Edit|Write)\(\/(?!\/)/, (_, tool) => `${tool}(/${root}/`),
  ]
  const each = (lists: Lists | undefined, change: (key: string) => (given: string) => string | string[]) =>
    lists && Object.fromEntries(Object.entries(lists).map(([key, list]) => [key, list?.flatMap(change(key))]))
  const { permissions, sandbox } = settings
  return {
    ...settings,
    permissions: each(permissions, (key) => (key === 'additionalDirectories' ? path : rule)),
    sandbox: sandbox && { ...sandbox, filesystem: each(sandbox.filesystem, () => path) },
  }
}
