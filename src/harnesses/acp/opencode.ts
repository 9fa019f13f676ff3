import { parse } from 'jsonc-parser'
import which from 'which'
import { z } from 'zod'
import { BullpenError } from '../../protocol/errors.ts'
import { ask } from '../asking.ts'
import type { SessionOptions } from '../harness.ts'
import { skillsDirectory } from '../skills.ts'
import { opencodeServer } from './opencode-server.ts'
import type { Preset } from './preset.ts'
import { ShellGuard } from './shell-guard.ts'

const TITLE = 'OpenCode'
const MODES = { write: 'bullpen', read: 'bullpen-read-only' }

const Rule = z.union([z.string(), z.record(z.string(), z.string())])
const Rules = z.union([z.string().transform((all) => ({ '*': all })), z.record(z.string(), Rule)]).default({})
const Config = z.looseObject({
  default_agent: z.string().default('build'),
  permission: Rules,
  agent: z.record(z.string(), z.looseObject({ permission: Rules })).default({}),
  mcp: z.record(z.string(), z.unknown()).default({}),
  shell: z.string().optional(),
  skills: z.looseObject({ paths: z.array(z.string()).optional() }).default({}),
})

export const opencode: Preset = {
  title: TITLE,
  program: 'opencode',
  args: ['acp'],
  installCommand: 'npm install -g opencode-ai',
  signIn: 'Run `opencode auth login`.',
  signInArgs: ['auth', 'login'],
  tested: true,
  takesSkills: true,
  opensSignedOut: true,
  compactCommand: '/compact',

  // The team's tools are allowed by rule. So no request is for one of them, whatever title the model gave it.
  actionOf({ kind, locations }) {
    return kind === 'other' ? { kind, paths: (locations ?? []).map(({ path }) => path) } : undefined
  },

  /** OpenCode allows everything by default. So it gets two copies of the user's agent that ask, one for each kind of turn. */
  async prepare(options) {
    const given = z.looseObject({ agent: z.looseObject({}).optional() })
    const inline = given.safeParse(parse(options.env.OPENCODE_CONFIG_CONTENT ?? '{}')).data
    const config = await resolvedConfig(options)
    const { args, env, sideChannel } = await opencodeServer(options.cwd)
    const guard = ShellGuard.around(shellOf(config, options.env))
    const content = {
      ...inline,
      agent: { ...inline?.agent, ...agentsFor(config, options) },
      ...(guard && { shell: guard.program }),
      ...(options.skillsRoot && {
        skills: { ...config.skills, paths: [...(config.skills.paths ?? []), skillsDirectory(options.skillsRoot)] },
      }),
    }
    return {
      args,
      env: { ...env, OPENCODE_CONFIG_CONTENT: JSON.stringify(content) },
      modes: MODES,
      guard,
      sideChannel,
      cleanUp: () => guard?.remove(),
    }
  },
}

/** The one that OpenCode would choose. It passes over those whose syntax is not POSIX. */
function shellOf(config: z.infer<typeof Config>, { SHELL, PATH = '' }: Record<string, string>): string {
  const names = [config.shell, SHELL, 'bash'].flatMap((name) => (name && !/(^|\/)(fish|nu)$/.test(name) ? [name] : []))
  return names.map((name) => which.sync(name, { path: PATH, nothrow: true })).find(Boolean) ?? '/bin/sh'
}

/** The last rule that matches wins, so the user's own have to be known in order to repeat them after ours. */
async function resolvedConfig(options: SessionOptions): Promise<z.infer<typeof Config>> {
  const { output, ending } = await ask(TITLE, options, ['debug', 'config'])
  const config = Config.safeParse(parse(output)).data
  if (config) return config
  throw new BullpenError(
    'harness_unavailable',
    `Cannot read ${TITLE}'s settings. ${ending}`,
    'Try `opencode debug config`.',
  )
}

function agentsFor(config: z.infer<typeof Config>, { mcpServers, toolless }: SessionOptions): object {
  const usual = config.agent[config.default_agent]
  const own: Record<string, z.infer<typeof Rule>> = { ...config.permission, ...usual?.permission }
  const fallback = typeof own['*'] === 'string' ? own['*'] : 'ask'
  const servers = Object.keys({ ...config.mcp, ...mcpServers }).map((name) => `${name.replace(/[^\w-]/g, '_')}_*`)
  const patterns = (tool: string) => {
    const rule = own[tool] ?? {}
    return Object.entries(typeof rule === 'string' ? { '*': rule } : { '*': fallback, ...rule })
  }
  const agent = (allowed: string) => {
    const guarded = ['bash', 'edit'].map((tool) => [
      tool,
      Object.fromEntries(patterns(tool).map(([pattern, action]) => [pattern, action === 'allow' ? allowed : action])),
    ])
    const unruled = [...servers, 'webfetch'].filter((tool) => !(tool in own)).map((tool) => [tool, fallback])
    const permission = {
      ...Object.fromEntries(unruled),
      ...own,
      ...Object.fromEntries(guarded),
      // A sub-agent's permission requests are not passed on over ACP, so it would wait for ever.
      task: 'deny',
      'bullpen_*': 'allow',
    }
    return {
      ...usual,
      name: undefined,
      mode: 'primary',
      permission: toolless ? { '*': 'deny' } : guardedLast(permission),
    }
  }
  return { [MODES.write]: agent('allow'), [MODES.read]: agent('ask') }
}

/** Keeps a catch-all of the user's from coming after, and so overriding, the rules that a read-only turn rests on. */
function guardedLast({ bash, edit, task, ...rest }: Record<string, unknown>): object {
  return { ...rest, bash, edit, task }
}
