import { readdirSync, readFileSync } from 'node:fs'
import { dirname, join, relative } from 'node:path'
import { z } from 'zod'
import { orUndefined } from '../../lib/or-undefined.ts'
import { directoriesDown, isFile } from '../../workspace/paths.ts'
import type { Launch, SessionOptions } from '../harness.ts'
import { placesOf, plainText } from '../project/files.ts'
import { confinedCommand, confinedServer, type Footing, runsUnconfined } from '../project/programs.ts'
import type { AppServer } from './app-server.ts'
import { confinedHooks } from './project-hooks.ts'
import { UserConfig } from './wire.ts'

// Codex reads `.codex` only in a project that the person has trusted in Codex. It then starts its MCP servers and hooks
// outside any sandbox, and extends that trust to a worktree's own copy and to every subdirectory.

export type ProjectOptions = Launch & Footing & Pick<SessionOptions, 'toolless'>

export interface CodexProject {
  /** The person's settings, with those of their checkout. */
  user: UserConfig
  /** Settings for the thread, by their dotted keys. Bullpen's own go on top. */
  config: Record<string, unknown>
  /** To be added to the developer instructions. */
  instructions: string
}

const Table = z.record(z.string(), z.unknown())
const Layered = z.object({
  config: z.looseObject({ mcp_servers: z.record(z.string(), Table).nullish() }),
  layers: z.array(
    z.object({
      name: z.object({ dotCodexFolder: z.string().optional() }),
      config: z.looseObject({ mcp_servers: Table.optional() }),
      disabledReason: z.string().nullish(),
    }),
  ),
})
type Layered = z.infer<typeof Layered>
const Server = z.object({
  command: z.string().optional(),
  args: z.array(z.string()).nullish(),
  env: z.record(z.string(), z.string()).nullish(),
  http_headers_helper: z.string().nullish(),
})

/** Only the `.codex` at the top of the person's checkout counts, and the programs that it names are confined. */
export async function inProject(server: Pick<AppServer, 'ask'>, options: ProjectOptions): Promise<CodexProject> {
  const { cwd } = options
  const { root, project } = placesOf(options)
  const read = (place: string) => server.ask('config/read', { cwd: place, includeLayers: true }, Layered)
  const here = await read(cwd)
  const isAsTheyWish = runsUnconfined(options) && root === project && !options.toolless
  const theirs = isAsTheyWish || cwd === project ? here : await read(project)
  if (isAsTheyWish || [here, theirs].flatMap(layersIn).length === 0)
    return { user: userIn(here), config: {}, instructions: '' }

  const own = layersIn(theirs).find(({ folder }) => dirname(folder) === project)?.config ?? {}
  const trustedFiles = contentsOf(join(project, '.codex'))
  const folders = [join(root, '.codex'), ...layersIn(here).map(({ folder }) => folder)]
  const isTheirs = folders.every((folder) => contentsOf(folder) === (dirname(folder) === root ? trustedFiles : ''))
  const { hooks: _, mcp_servers = {}, ...rest } = own
  const servers = Object.keys(mcp_servers).map((name) => {
    const given = { ...Table.parse(mcp_servers[name]), ...Server.parse(theirs.config.mcp_servers?.[name]) }
    return [`mcp_servers.${name}`, confined(given, options)]
  })
  const config = { ...Object.fromEntries(servers), ...(await confinedHooks(server, options, project, isTheirs)) }
  if (isTheirs) return { user: userIn(theirs), config, instructions: '' }

  // Codex then passes over AGENTS.md as well.
  const places = directoriesDown(root, cwd)
  const projects = Object.fromEntries(places.map((place) => [place, { trust_level: 'untrusted' }]))
  const texts = places.map(
    (place) => plainText(join(place, 'AGENTS.override.md')) || plainText(join(place, 'AGENTS.md')),
  )
  return { user: userIn(theirs), config: { ...rest, ...config, projects }, instructions: texts.join('\n\n').trim() }
}

function userIn(layered: Layered): UserConfig {
  return UserConfig.parse(layered).config
}

/** The project's layers that Codex acts on. */
function layersIn({ layers }: Layered) {
  return layers.flatMap(({ name: { dotCodexFolder: folder }, config, disabledReason }) =>
    folder && !disabledReason ? { folder, config } : [],
  )
}

function confined(
  { command, args, env, http_headers_helper: helper, ...rest }: z.infer<typeof Server>,
  footing: Footing,
) {
  const given = { ...rest, ...(args && { args }), ...(env && { env }) }
  if (command !== undefined) {
    const server = confinedServer({ ...given, command }, footing)
    if (!server) return { ...given, command, enabled: false }
    // Codex adds these to the file's, so one that must not reach the launcher has to be emptied.
    const emptied = Object.keys(env ?? {}).map((name) => [name, name === 'PATH' ? '/usr/bin:/bin' : ''])
    return { ...server, env: { ...Object.fromEntries(emptied), ...server.env } }
  }
  if (!helper) return given
  const line = confinedCommand(helper, footing)
  return { ...given, ...(line === undefined ? { enabled: false } : { http_headers_helper: line }) }
}

/** The files of a `.codex` that can name a program or loosen a limit, as one text to compare. */
function contentsOf(folder: string): string {
  const under = (name: string) => {
    const inside = orUndefined(() => readdirSync(join(folder, name), { recursive: true, encoding: 'utf8' })) ?? []
    return inside.map((one) => join(folder, name, one))
  }
  const files = [join(folder, 'config.toml'), join(folder, 'hooks.json'), ...under('rules'), ...under('agents')]
  return files
    .filter(isFile)
    .sort()
    .map((path) => JSON.stringify([relative(folder, path), readFileSync(path, 'utf8')]))
    .join('\n')
}
