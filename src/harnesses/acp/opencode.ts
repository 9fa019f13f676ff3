import { existsSync } from 'node:fs'
import { join } from 'node:path'
import { parse } from 'jsonc-parser'
import which from 'which'
import { z } from 'zod'
import { BullpenError } from '../../protocol/core/errors.ts'
import { ask } from '../asking.ts'
import type { SessionOptions } from '../harness.ts'
import { projectDirectories } from '../project/files.ts'
import { ShellShim } from '../shell-shim.ts'
import { skillsDirectory } from '../skills.ts'
import { removeAbandonedLocks } from './opencode-locks.ts'
import { instructionsOf, projectAsGiven } from './opencode-project.ts'
import { agentsFor, MODES, RulesConfig, userAsks } from './opencode-rules.ts'
import { opencodeServer } from './opencode-server.ts'
import type { Preset } from './preset.ts'
import { opencodePlugins, refuseProjectCode } from './project-code.ts'
import { ShellGuard } from './shell-guard.ts'

const TITLE = 'OpenCode'
const NO_PROJECT = { OPENCODE_DISABLE_PROJECT_CONFIG: '1' }

const Config = RulesConfig.extend({
  instructions: z.array(z.string()).default([]),
  shell: z.string().optional(),
  skills: z.looseObject({ paths: z.array(z.string()).optional() }).default({}),
})
const Inline = z.looseObject({ agent: z.looseObject({}).optional() })
const Input = z.object({ filePath: z.string(), filepath: z.string(), path: z.string() }).partial()
const Output = z.object({ metadata: z.object({ exit: z.number().nullable() }) })

export const opencode: Preset = {
  title: TITLE,
  program: 'opencode',
  args: ['acp'],
  installCommand: 'npm install -g opencode-ai',
  signIn: 'Run `opencode auth login`.',
  signInArgs: ['auth', 'login'],
  tested: true,
  testedVersions: ['1.19'],
  takesSkills: true,
  opensSignedOut: true,
  compactCommand: '/compact',

  actionOf({ kind, locations, rawInput }) {
    // The team's tools are allowed by rule. So no request is for one of them, whatever title the model gave it.
    if (kind === 'other') return { kind, paths: (locations ?? []).map(({ path }) => path) }
    // A request to read names no file, and one about a path outside the workspace names its directory too.
    const { filePath, filepath = filePath, path } = Input.safeParse(rawInput).data ?? {}
    if (kind === 'search') return { kind: 'read', paths: [filepath ?? path ?? '.'], searches: true }
    return kind === 'read' && filepath ? { kind, paths: [filepath] } : undefined
  },

  hasFailed: ({ rawOutput }) => Boolean(Output.safeParse(rawOutput).data?.metadata.exit),

  async prepare(options) {
    const { sandbox, trusted, permissions, cwd } = options
    if (!trusted) refuseProjectCode(TITLE, options, opencodePlugins)
    const config = await resolvedConfig({ ...options, env: { ...options.env, ...(!trusted && NO_PROJECT) } })
    const readsProject = trusted && !sandbox?.covers('write')
    const given: unknown = parse(options.env.OPENCODE_CONFIG_CONTENT ?? '{}')
    const project = trusted && !readsProject ? projectAsGiven(options, given) : undefined
    const inline = Inline.safeParse(project?.settings ?? given).data
    const server = await opencodeServer(cwd)
    const shell = shellOf(config, options.env)
    const unset = [...Object.keys({ ...server.env, ...project?.env }), 'OPENCODE_CONFIG_CONTENT']
    const shim = sandbox && ShellShim.into(sandbox, { shell, unset })
    const guard = shim ? undefined : ShellGuard.around(shell)
    const skills = [
      ...(readsProject ? [] : skillsOf(cwd)),
      ...(options.skillsRoot ? [skillsDirectory(options.skillsRoot)] : []),
    ]
    const named = [...(project?.instructions ?? []), ...config.instructions]
    const content = {
      ...inline,
      // The project's default agent may be in a file that it no longer reads, and its plugins' paths are relative.
      ...(project && { default_agent: MODES.read, plugin: config.plugin }),
      agent: { ...inline?.agent, ...agentsFor(config, options, !sandbox?.covers('write')) },
      shell: (shim ?? guard)?.program,
      skills: { ...config.skills, paths: [...(config.skills.paths ?? []), ...skills] },
      ...(!readsProject && { instructions: await instructionsOf(options, named) }),
      // It runs these by itself, from the project's packages and with the project's settings, which can be code.
      ...((permissions !== 'full' || !trusted) && { formatter: false, lsp: false }),
    }
    return {
      args: server.args,
      env: {
        ...server.env,
        ...project?.env,
        ...(!readsProject && NO_PROJECT),
        OPENCODE_CONFIG_CONTENT: JSON.stringify(content),
      },
      modes: MODES,
      shim,
      usesShim: async () => shim !== undefined && (await server.shell()) === shim.program,
      guard,
      userAsks: (action) => userAsks(config, cwd, action),
      sideChannel: server.sideChannel,
      cleanUp: () => guard?.remove(),
    }
  },
}

function skillsOf(cwd: string): string[] {
  return projectDirectories(cwd)
    .flatMap((directory) => ['skill', 'skills'].map((name) => join(directory, '.opencode', name)))
    .filter(existsSync)
}

/** The one that OpenCode would choose. It passes over those whose syntax is not POSIX. */
function shellOf(config: z.infer<typeof Config>, { SHELL, PATH = '' }: Record<string, string>): string {
  const names = [config.shell, SHELL, 'bash'].flatMap((name) => (name && !/(^|\/)(fish|nu)$/.test(name) ? [name] : []))
  return names.map((name) => which.sync(name, { path: PATH, nothrow: true })).find(Boolean) ?? '/bin/sh'
}

/** The last rule that matches wins, so the user's own have to be known in order to repeat them after ours. */
async function resolvedConfig(options: SessionOptions): Promise<z.infer<typeof Config>> {
  const { output, ending } = await ask(TITLE, options, ['debug', 'config'])
  removeAbandonedLocks(options.env)
  const config = Config.safeParse(parse(output)).data
  if (config) return config
  throw new BullpenError(
    'harness_unavailable',
    `Cannot read ${TITLE}'s settings. ${ending}`,
    'Try `opencode debug config`.',
  )
}
