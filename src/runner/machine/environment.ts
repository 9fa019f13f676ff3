import { existsSync } from 'node:fs'
import type { Launch } from '../../harnesses/harness.ts'
import { bypassed, hasProxy } from '../../lib/proxy.ts'
import type { HarnessName } from '../../protocol/core/fields.ts'
import type { Settings } from '../../protocol/settings.ts'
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
  const env: Record<string, string> = Object.fromEntries(
    all.flatMap(([name, value]) => (value === undefined || isWithheld(name) ? [] : [[name, value]])),
  )
  // Codex is no Node program, and has its own name for a company's certificate authorities.
  if (env.NODE_EXTRA_CA_CERTS && !env.SSL_CERT_FILE && existsSync(env.NODE_EXTRA_CA_CERTS))
    env.CODEX_CA_CERTIFICATE ??= env.NODE_EXTRA_CA_CERTS
  // A harness would otherwise send the team's traffic, and its credential, to the proxy.
  return hasProxy(env) ? { ...env, NO_PROXY: bypassed(env), no_proxy: bypassed(env) } : env
}

/** The same, with the owner's choice of who pays. A key that was given to this agent or project is such a choice. */
export function environmentOf(
  harness: HarnessName,
  runner: Record<string, string | undefined>,
  { payWith }: Pick<Settings, 'payWith'>,
  own: Record<string, string>,
): Pick<Launch, 'env' | 'keyMayPay'> {
  const isDropped = harness === 'claude' && payWith === 'subscription'
  const env = harnessEnvironment(isDropped ? { ...runner, ANTHROPIC_API_KEY: undefined } : runner, own)
  return { env, keyMayPay: payWith === 'api-key' || 'ANTHROPIC_API_KEY' in own }
}
