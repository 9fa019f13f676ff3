import { relative, resolve } from 'node:path'
import { z } from 'zod'
import type { SessionOptions } from '../harness.ts'
import type { Action } from '../judge.ts'
import { commandsIn } from '../own-rules.ts'
import { projectDirectories } from '../project/files.ts'

export const MODES = { write: 'bullpen', read: 'bullpen-read-only' }

const Rule = z.union([z.string(), z.record(z.string(), z.string())])
const Rules = z.union([z.string().transform((all) => ({ '*': all })), z.record(z.string(), Rule)]).default({})
export const RulesConfig = z.looseObject({
  default_agent: z.string().default('build'),
  permission: Rules,
  agent: z.record(z.string(), z.looseObject({ permission: Rules })).default({}),
  mcp: z.record(z.string(), z.unknown()).default({}),
})
type Config = z.infer<typeof RulesConfig>
type Own = Record<string, z.infer<typeof Rule>>

const GUARDED = ['bash', 'edit', 'read', 'grep', 'glob']

/** OpenCode allows everything by default. So it gets two copies of the user's agent that ask, one for each kind of turn. */
export function agentsFor(config: Config, { mcpServers, toolless }: SessionOptions, keepsAllowedCommands: boolean) {
  const own = ownRules(config)
  const fallback = typeof own['*'] === 'string' ? own['*'] : 'ask'
  const servers = Object.keys({ ...config.mcp, ...mcpServers }).map((name) => `${name.replace(/[^\w-]/g, '_')}_*`)
  const unruled = [...servers, 'webfetch'].filter((tool) => !(tool in own)).map((tool) => [tool, fallback])
  const others = Object.entries(own).filter(([tool]) => ![...GUARDED, 'task'].includes(tool))
  const agent = (allowedCommand: string) => {
    const guarded = GUARDED.map((tool) => {
      const allowed = tool === 'bash' ? allowedCommand : 'ask'
      const rules = patternsOf(own, tool, fallback).map(([pattern, does]) => [
        pattern,
        does === 'allow' ? allowed : does,
      ])
      return [tool, Object.fromEntries(rules)]
    })
    // The last rule that matches wins, so a catch-all of the user's has to come before ours.
    const permission = {
      ...Object.fromEntries([...unruled, ...others, ['bullpen_*', 'allow'], ...guarded]),
      // A sub-agent's permission requests are not passed on over ACP, so it would wait for ever.
      task: 'deny',
    }
    const usual = config.agent[config.default_agent]
    return { ...usual, name: undefined, mode: 'primary', permission: toolless ? { '*': 'deny' } : permission }
  }
  return { [MODES.write]: agent(keepsAllowedCommands ? 'allow' : 'ask'), [MODES.read]: agent('ask') }
}

/** Whether a rule of the user's says to ask about this. */
export function userAsks(config: Config, cwd: string, action: Action): boolean {
  const own = ownRules(config)
  const asks = (tool: string, subject: string) =>
    patternsOf(own, tool, typeof own['*'] === 'string' ? own['*'] : 'allow').findLast(([pattern]) =>
      matches(pattern, subject),
    )?.[1] === 'ask'
  if (action.kind === 'shell') return commandsIn(action.command).some((command) => asks('bash', command))
  if (action.kind !== 'edit' && action.kind !== 'read') return false
  if (action.searches) return ['grep', 'glob'].some((tool) => asks(tool, '*'))
  const top = projectDirectories(cwd).at(-1) ?? cwd
  return action.paths.some((path) => asks(action.kind, relative(top, resolve(cwd, path))))
}

function ownRules(config: Config): Own {
  return { ...config.permission, ...config.agent[config.default_agent]?.permission }
}

function patternsOf(own: Own, tool: string, fallback: string): [pattern: string, does: string][] {
  const rule = own[tool] ?? {}
  return Object.entries(typeof rule === 'string' ? { '*': rule } : { '*': fallback, ...rule })
}

/** `git push *` also matches a bare `git push`. */
function matches(pattern: string, subject: string): boolean {
  const escaped = pattern.replace(/[.+^${}()|[\]\\]/g, '\\$&')
  const source = escaped
    .replaceAll('?', '.')
    .replaceAll('*', '.*')
    .replace(/ \.\*$/, '( .*)?')
  return new RegExp(`^${source}$`, 's').test(subject)
}
