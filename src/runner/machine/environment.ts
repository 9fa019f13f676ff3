import { isCredentialVariable } from '../../workspace/credentials.ts'

/** Marks of a parent agent session. A harness that sees them refuses to start, or takes itself for that session. */
const OF_A_PARENT = [
  /^(CLAUDECODE|CLAUDE_PID|CLAUDE_PROJECT_DIR|CLAUDE_ENV_FILE|CLAUDE_AGENT_SDK_VERSION|AI_AGENT|BULLPEN_(SESSION|SANDBOX))$/,
  /^CLAUDE_CODE_(ENTRYPOINT|EXECPATH|SSE_PORT|CHILD_SESSION|SESSION_ID|MESSAGING_\w+)$/,
  /^CODEX_(THREAD_ID|SESSION_ID|CI|SANDBOX\w*)$/,
]

/** Left by `npm start`. They would point an agent's own npm at Bullpen's checkout. */
const OF_NPM_RUN = /^(npm_(package_|lifecycle_)\w+|npm_command|npm_config_(local_)?prefix|INIT_CWD)$/

export function isWithheld(name: string): boolean {
  return isCredentialVariable(name) || OF_A_PARENT.some((pattern) => pattern.test(name))
}

/** The runner's environment plus the agent's own, less what no agent may have. */
export function harnessEnvironment(
  runner: Record<string, string | undefined>,
  own: Record<string, string>,
): Record<string, string> {
  const inherited = Object.entries(runner).filter(([name]) => !OF_NPM_RUN.test(name))
  const all = [...inherited, ...Object.entries(own)]
  return Object.fromEntries(
    all.flatMap(([name, value]) => (value === undefined || isWithheld(name) ? [] : [[name, value]])),
  )
}
