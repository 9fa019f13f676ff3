import { readFileSync } from 'node:fs'
import { homedir } from 'node:os'
import { join } from 'node:path'
import { systemCode } from '../../protocol/core/errors.ts'
import { HUB_NAME } from '../../protocol/core/names.ts'
import type { Env } from '../../workspace/exec/exec.ts'
import { codexHome } from '../../workspace/paths.ts'

// Every command loads this file, so it imports no parser.

/** Not the name that sessions which we start give the team's tools: Codex would merge the two entries and fail. */
export const SETUP_SERVER = `${HUB_NAME}_team`

/** The file in which set-up names its MCP server. */
export function serversFile(harness: 'claude' | 'codex', env: Env): string {
  if (harness === 'codex') return join(codexHome(env), 'config.toml')
  return join(env.CLAUDE_CONFIG_DIR ?? env.HOME ?? homedir(), '.claude.json')
}

/**
 * A harness gives this variable to the commands that its model runs, but not to its MCP servers. `CLAUDECODE` would not
 * do: those have it too, and so have a person's own terminals in an editor.
 */
const SHELL_MARKS = [
  ['claude', 'CLAUDE_CODE_CHILD_SESSION'],
  ['codex', 'CODEX_THREAD_ID'],
] as const

/** Whether this is the environment of an agent's shell, in a harness that `bullpen setup` has prepared. */
export function isSetUpShell(env: Env): boolean {
  return SHELL_MARKS.some(([harness, mark]) => env[mark] && namesServer(serversFile(harness, env)))
}

function namesServer(file: string): boolean {
  try {
    return new RegExp(`"${SETUP_SERVER}"\\s*:|mcp_servers\\.${SETUP_SERVER}\\b`).test(readFileSync(file, 'utf8'))
  } catch (error) {
    // A sandbox may hide the file, and that must not make its agent the owner.
    return systemCode(error) !== 'ENOENT'
  }
}
