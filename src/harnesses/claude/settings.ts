import { join } from 'node:path'
import { realPath } from '../../workspace/paths.ts'
import { claudeHome } from '../../workspace/sandbox/secrets.ts'
import type { SessionOptions } from '../harness.ts'
import { sandboxSettings } from './sandbox.ts'

type Limits = Pick<
  SessionOptions,
  'env' | 'permissions' | 'sandbox' | 'unsandboxed' | 'secretPaths' | 'lockedPaths' | 'cacheTtl' | 'skillsRoot'
>

/** Claude Code's settings for an agent, headless or in a terminal. `allowed` are more rules that need no approval. */
export function agentSettings(limits: Limits, allowed: string[] = [], sessionId?: string): object {
  const { permissions, sandbox, unsandboxed, lockedPaths, cacheTtl, skillsRoot } = limits
  const freeChecks = permissions === 'ask' ? [] : (unsandboxed?.checks ?? [])
  // It keeps a session's long outputs and memory among the transcripts, so there it is left to ask.
  const transcripts = realPath(join(claudeHome(limits.env), 'projects'))
  const secretPaths = limits.secretPaths.filter((path) => path !== transcripts)
  return {
    ...(sandbox?.covers('write') && { sandbox: sandboxSettings(sandbox, 'write', { sessionId }) }),
    promptCacheTtl: cacheTtl,
    // In plan mode it would put each command to auto mode's reviewer, which only `auto` has asked for.
    ...(permissions !== undefined && permissions !== 'auto' && { useAutoModeDuringPlan: false }),
    permissions: {
      allow: [
        ...allowed,
        ...freeChecks.flatMap((check) => [`Bash(${check})`, `Bash(${check} *)`]),
        ...pathRules('Read', skillsRoot ? [skillsRoot] : []),
      ],
      // Claude Code's own messaging between sessions would go round the hub's record and its hop limit.
      deny: [
        'ListAgents',
        'SendMessage',
        ...pathRules('Read', secretPaths),
        ...pathRules('Edit', [...secretPaths, ...lockedPaths]),
      ],
    },
  }
}

/** In a rule, an absolute path starts with two slashes. */
function pathRules(tool: string, paths: string[]): string[] {
  return paths.flatMap((path) => [`${tool}(/${path})`, `${tool}(/${path}/**)`])
}

/** Claude Code wants each MCP server's type spelt out. */
export function typedServers(servers: SessionOptions['mcpServers'] = {}): object {
  const typed = Object.entries(servers).map(([name, server]) => [
    name,
    { type: 'url' in server ? 'http' : 'stdio', ...server },
  ])
  return Object.fromEntries(typed)
}
