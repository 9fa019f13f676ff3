import type { Permissions } from '../../protocol/core/fields.ts'
import type { SessionOptions } from '../harness.ts'
import { typedServers } from './settings.ts'

/** Under `full` we allow each request ourselves, so that the user's deny rules and read-only turns still hold. */
const MODES: Record<Permissions, string> = { ask: 'default', edits: 'acceptEdits', auto: 'auto', full: 'acceptEdits' }

export const OWN_MODES = ['default', 'manual', 'acceptEdits', 'auto', 'dontAsk', 'plan', 'bypassPermissions']

/** The permission mode for turns that may write. */
export function writingMode({
  permissionMode,
  permissions,
}: Pick<SessionOptions, 'permissionMode' | 'permissions'>): string {
  return permissionMode === 'manual' ? 'default' : (permissionMode ?? MODES[permissions])
}

/** A command line can be read by every user of the machine, so servers and their credentials go over stdin instead. */
export function claudeArguments(
  options: SessionOptions,
  session: { id: string; resume: boolean },
  project: string[],
): string[] {
  const { model, effort, toolless, outputSchema, skillsRoot, args = [] } = options
  return [
    '--print',
    '--verbose',
    '--input-format=stream-json',
    '--output-format=stream-json',
    // Only these have a model call's count of output before the turn ends.
    '--include-partial-messages',
    '--permission-prompt-tool=stdio',
    `--permission-mode=${writingMode(options)}`,
    ...project,
    session.resume ? `--resume=${session.id}` : `--session-id=${session.id}`,
    ...(model ? [`--model=${model}`] : []),
    ...(effort ? [`--effort=${effort}`] : []),
    ...(toolless ? ['--tools=', '--strict-mcp-config', '--no-session-persistence'] : []),
    // Its validator knows only draft 7, and rejects a schema that names another.
    ...(outputSchema ? [`--json-schema=${JSON.stringify({ ...outputSchema, $schema: undefined })}`] : []),
    ...(skillsRoot ? [`--plugin-dir=${skillsRoot}`] : []),
    ...args,
  ]
}

export function mcpServers({ teamServer: { name, url, token }, mcpServers: own }: SessionOptions): object {
  // Without alwaysLoad the model would have to search for the tools before it could use them.
  const team = { type: 'http', url, headers: { Authorization: `Bearer ${token}` }, alwaysLoad: true }
  return { ...typedServers(own), [name]: team }
}
