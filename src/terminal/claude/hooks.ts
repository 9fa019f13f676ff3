import { fileURLToPath } from 'node:url'
import { GUARDED_TOOLS } from '../../harnesses/claude/read-only.ts'
import { shellWord } from '../../lib/text.ts'

/** Whatever names this program is a hook of ours, wherever Bullpen was installed at the time. */
export const HOOK_FILE = 'bullpen-hook.js'

/** With no timeout of its own, a hook that waits is killed after ten minutes. */
const WEEK_SECONDS = 7 * 24 * 3600

/** Claude Code's `hooks` setting, for a host at `place` whose MCP server is called `server`. It sees `tools` first. */
export function claudeHooks(
  place: string,
  server: string,
  { launcher, tools = GUARDED_TOOLS }: { launcher?: string | undefined; tools?: string | undefined } = {},
): Record<string, object[]> {
  const program = launcher
    ? [launcher, `terminal/claude/${HOOK_FILE}`]
    : [process.execPath, fileURLToPath(new URL(HOOK_FILE, import.meta.url))]
  // With `exec`, the hook's parent is Claude Code itself, which tells its session from one started in its shell.
  const command = `exec ${[...program, place].map(shellWord).join(' ')}`
  const tell = { type: 'command', command }
  const waiter = { type: 'command', command: `${command} wait`, asyncRewake: true, timeout: WEEK_SECONDS }
  return {
    SessionStart: [{ hooks: [tell, waiter] }],
    // A turn that fails or is interrupted has no `Stop`, and would leave no waiter.
    UserPromptSubmit: [{ hooks: [tell, waiter] }],
    PreToolUse: [{ matcher: `^(${tools}|mcp__${server}__.*)$`, hooks: [tell] }],
    PermissionRequest: [{ hooks: [{ ...tell, timeout: WEEK_SECONDS }] }],
    // Not in the background: a late one would be taken for the end of the next call like it.
    PostToolUse: [{ hooks: [tell] }],
    PostToolUseFailure: [{ hooks: [tell] }],
    Stop: [{ hooks: [tell, waiter] }],
    StopFailure: [{ hooks: [tell] }],
    Interrupt: [{ hooks: [tell] }],
    Notification: [{ matcher: 'idle_prompt', hooks: [tell] }],
  }
}
