import { mkdirSync, readFileSync, writeFileSync } from 'node:fs'
import { join, relative } from 'node:path'
import { z } from 'zod'
import { tryJson } from '../../lib/json.ts'
import { HUB_NAME } from '../../protocol/core/names.ts'
import type { Env } from '../../workspace/exec/exec.ts'
import { directoriesDown, homeOf, isFile, realPath } from '../../workspace/paths.ts'
import { claudeHome } from '../../workspace/sandbox/secrets.ts'
import { textOf } from '../../workspace/text-file.ts'
import type { Launch, SessionOptions } from '../harness.ts'
import { placesOf, plainText } from '../project/files.ts'
import { confinedCommand, confinedServer, type Footing, runsUnconfined } from '../project/programs.ts'
import { limitsIn, merged, needsTrust, read, SETTINGS_FILES, trustedIn } from './project-settings.ts'
import { definitionsNeedingTrust, writeProjectPlugin } from './project-skills.ts'

// Left to itself, Claude Code runs what a project's files name outside its sandbox, trusted or not, and takes them from
// any directory that an agent can write. So it reads only the user's settings, and is handed the project's by us.

type Site = Pick<Launch, 'cwd' | 'env' | 'project' | 'trusted'>
export type ProjectOptions = Site & Footing & Pick<SessionOptions, 'secretPaths' | 'toolless'>

export interface ProjectLaunch {
  /** They include `--settings`. */
  args: string[]
  env: Record<string, string>
  /** To be added to the system prompt. */
  instructions: string
}

export const USER_SETTINGS_ONLY = '--setting-sources=user'
const NESTED_NOTE = new URL('../../../prompts/nested-instructions.md', import.meta.url)

const Server = z.looseObject({
  command: z.string().optional(),
  args: z.array(z.string()).optional(),
  env: z.record(z.string(), z.string()).optional(),
  headersHelper: z.string().optional(),
})
const Servers = z.object({ mcpServers: z.record(z.string(), Server).default({}) })
/** What Claude Code has recorded of the person's own choices in a project. */
const Choices = z.object({
  hasTrustDialogAccepted: z.boolean().catch(false),
  mcpServers: z.record(z.string(), z.unknown()).catch({}),
  disabledMcpjsonServers: z.array(z.string()).catch([]),
})

/**
 * How to start Claude Code in a project, with `own` settings on top of the project's. Files go in `directory`, which is
 * made if it is needed. It must be the session's own, and closed to agents' writes.
 */
export function inProject(options: ProjectOptions, own: object, directory: string): ProjectLaunch {
  const { cwd, toolless, secretPaths } = options
  const { root, project } = placesOf(options)
  const choices = choicesIn(project, options.env)
  const trusted = options.trusted || choices.hasTrustDialogAccepted
  const ownSettings = `--settings=${JSON.stringify(own)}`
  if (trusted && runsUnconfined(options) && root === project && !toolless)
    return { args: [ownSettings], env: {}, instructions: '' }

  // A project's settings can hold keys, which must not be on a command line.
  const write = (name: string, value: unknown) => {
    mkdirSync(directory, { recursive: true, mode: 0o700 })
    writeFileSync(join(directory, name), JSON.stringify(value), { mode: 0o600 })
    return join(directory, name)
  }
  // In the home directory, `.claude` is the user's own.
  const isProject = (place: string) => realPath(join(place, '.claude')) !== realPath(claudeHome(options.env))
  const places = [...new Set([root, cwd])].map((place) => [join(project, relative(root, place)), place] as const)
  const limits = places.flatMap(([from, place]) => (isProject(from) ? limitsIn(from, place) : []))
  const theirs = [...limits, ...(trusted && isProject(project) ? trustedIn(project, root, options) : [])]
  const hasSettings = places.some(([from]) => SETTINGS_FILES.some((name) => isFile(join(from, name))))
  const settings = hasSettings
    ? `--settings=${write('settings.json', [...theirs, own].reduce<unknown>(merged, {}))}`
    : ownSettings
  if (toolless) return { args: [USER_SETTINGS_ONLY, settings], env: {}, instructions: '' }

  const off = [HUB_NAME, ...[choices, ...limits].flatMap(({ disabledMcpjsonServers = [] }) => disabledMcpjsonServers)]
  const mcpServers = { ...(trusted && serversIn(project, off, options)), ...choices.mcpServers }
  const plugin = join(directory, 'plugin')
  const hasPlugin = isProject(project) && writeProjectPlugin(plugin, { project, trusted, secretPaths }, options)
  // An added directory can be edited, which only a sandbox allows above the working directory.
  const added = options.sandbox ? directoriesDown(root, cwd) : [cwd]
  return {
    args: [
      USER_SETTINGS_ONLY,
      settings,
      ...added.map((place) => `--add-dir=${place}`),
      ...(Object.keys(mcpServers).length > 0 ? [`--mcp-config=${write('mcp.json', { mcpServers })}`] : []),
      ...(hasPlugin ? [`--plugin-dir=${plugin}`] : []),
    ],
    // From an added directory it then takes CLAUDE.md, its imports and `.claude/rules`, and nothing that runs.
    env: { CLAUDE_CODE_ADDITIONAL_DIRECTORIES_CLAUDE_MD: '1' },
    instructions: otherInstructions(cwd, added),
  }
}

/** Whether the person has trusted the project, in Bullpen or in Claude Code. */
export function isTrusted(site: Site): boolean {
  return site.trusted || isTrustedByClaude(placesOf(site).project, site.env)
}

export function ignoredFiles(site: Site): string[] {
  const { project } = placesOf(site)
  if (isTrusted(site) || realPath(join(project, '.claude')) === realPath(claudeHome(site.env))) return []
  return [
    ...SETTINGS_FILES.filter((name) => needsTrust(join(project, name))),
    ...(isFile(join(project, '.mcp.json')) ? ['.mcp.json'] : []),
    ...definitionsNeedingTrust(project),
  ]
}

/** Whether the person has accepted Claude Code's own dialog there. */
export function isTrustedByClaude(project: string, env: Env): boolean {
  return choicesIn(project, env).hasTrustDialogAccepted
}

function choicesIn(project: string, env: Env): z.infer<typeof Choices> {
  const state = tryJson(textOf(join(env.CLAUDE_CONFIG_DIR ?? homeOf(env), '.claude.json')))
  return Choices.parse(Object(Object(state).projects?.[project]))
}

function serversIn(project: string, off: string[], footing: Footing): object {
  const all = Object.entries(read(Servers, join(project, '.mcp.json')).mcpServers)
  const confined = all.map(([name, { command, headersHelper, ...rest }]) => {
    const server = { ...rest, headersHelper: headersHelper && confinedCommand(headersHelper, footing) }
    return [name, command === undefined ? server : confinedServer({ ...server, command }, footing)] as const
  })
  return Object.fromEntries(confined.filter(([name, server]) => server && !off.includes(name)))
}

/** What Claude Code would have read besides, had it read the project itself. */
function otherInstructions(cwd: string, added: string[]): string {
  const files = directoriesDown('/', cwd).flatMap((place) =>
    [...(added.includes(place) ? [] : ['CLAUDE.md']), 'CLAUDE.local.md'].map((name) => join(place, name)),
  )
  const texts = files.flatMap((path) => (plainText(path) ? `Contents of ${path}:\n\n${plainText(path)}` : []))
  return [...texts, readFileSync(NESTED_NOTE, 'utf8').trim()].join('\n\n')
}
