import { fileURLToPath } from 'node:url'
import { shellWord } from '../../lib/text.ts'
import { isGranted } from '../../workspace/sandbox/prefixes.ts'
import type { SessionOptions } from '../harness.ts'

// A trusted project's hooks and MCP servers are the person's choice, but they name scripts and packages that an agent
// can edit. So they run where the agent's own commands do.

export type Footing = Pick<SessionOptions, 'sandbox' | 'unsandboxed'> & {
  /** Undefined where the harness's own settings decide. */
  permissions: SessionOptions['permissions'] | undefined
}

export interface StdioServer {
  command: string
  args?: string[] | null | undefined
  env?: Record<string, string> | null | undefined
}

/** It is compiled even when we are not. */
const REFUSALS_ONLY = fileURLToPath(new URL('../../../dist/workspace/sandbox/refusals-only.js', import.meta.url))
/** The events whose hooks can approve a tool call or change it. */
const DECIDES = /^(PreToolUse|PermissionRequest)$/i
/** These choose the code that a program loads, or say where the sandbox is. */
const LOADS_CODE =
  /^(PATH|HOME|SHELL|ENV|BASH_\w+|ZDOTDIR|TMPDIR|(NODE|BUN)_(OPTIONS|PATH)|OPENSSL_\w+|(LD|DYLD|GIT|XDG|BULLPEN)_\w+|(PYTHON|PERL|RUBY)\w+|CLAUDE_(ENV_FILE|CONFIG_DIR|CODE_(SHELL\w*|TMPDIR)))$/
const PROJECT_DIRECTORY = /\$CLAUDE_PROJECT_DIR\b|\$\{CLAUDE_PROJECT_DIR\}/g

/** Whether the owner lets what agents write run with no sandbox. */
export function runsUnconfined({ permissions, sandbox, unsandboxed }: Footing): boolean {
  return permissions === 'full' || (!sandbox && unsandboxed !== undefined)
}

/** The words to put before a project's command: none if it may run as it is, and undefined if it may not run. */
function launcherFor(command: string, footing: Footing): string[] | undefined {
  const { sandbox } = footing
  if (runsUnconfined(footing)) return []
  if (!sandbox) return undefined
  return isGranted(sandbox.policy.commands, command.replace(PROJECT_DIRECTORY, '.')) ? [] : [sandbox.launcher]
}

export function decidesOnCalls(event: string): boolean {
  return DECIDES.test(event)
}

/** A shell command of the project's as it may run, if it may. `event` is given for a hook. */
export function confinedCommand(command: string, footing: Footing, event = ''): string | undefined {
  const launcher = launcherFor(command, footing)
  if (!launcher?.length) return launcher && command
  const filter = decidesOnCalls(event) ? ['env', 'NODE_OPTIONS=', process.execPath, REFUSALS_ONLY] : []
  return [...filter, ...launcher, 'bash', '--norc', '-c', command].map(shellWord).join(' ')
}

/** The same for an MCP server. It starts before any turn, so it has the rights of a read-only one. */
export function confinedServer<S extends StdioServer>(server: S, footing: Footing): S | undefined {
  const words = [server.command, ...(server.args ?? [])]
  const launcher = launcherFor(words.map(shellWord).join(' '), footing)
  if (!launcher?.[0]) return launcher && server
  const given = server.env ?? {}
  const env = harmlessVariables(given)
  // The launcher starts outside the sandbox, so these are set only once it is inside.
  const inside = Object.entries(given).flatMap(([name, value]) => (name in env ? [] : `${name}=${value}`))
  return { ...server, command: launcher[0], args: ['env', ...inside, ...words], env }
}

/** Those of a project's variables that a process outside the sandbox may have. */
export function harmlessVariables(env: Record<string, string>): Record<string, string> {
  return Object.fromEntries(Object.entries(env).filter(([name]) => !LOADS_CODE.test(name)))
}
