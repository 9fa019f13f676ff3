import which from 'which'
import type { SessionOptions } from '../harness.ts'
import { ShellShim } from '../shell-shim.ts'

/** Copilot takes its commands' variables from a login shell, once. */
const READS_PROFILE = '"-l -c printf %s \'__copilot_login_env_snapshot_"*'

/** The shell that runs Copilot's commands and hooks in the sandbox, and the variables that make Copilot use it. */
export function copilotShell({ sandbox, env }: SessionOptions): { shim?: ShellShim; env: Record<string, string> } {
  if (!sandbox) return { env }
  const outer = { ...env, PATH: sandbox.outerPath }
  const shell = which.sync(env.COPILOT_BASH_PATH || 'bash', { path: outer.PATH, nothrow: true })
  const unset = ['COPILOT_CONNECTION_TOKEN', 'COPILOT_BASH_PATH']
  const shim = shell && ShellShim.into(sandbox, { shell, unset, ownCall: READS_PROFILE })
  if (!shim) return { env: outer }
  // A profile can set credentials that the sandbox does not know to withhold.
  const noProfile = sandbox.covers('write') && { COPILOT_DISABLE_LOGIN_SHELL_ENV: '1' }
  return { shim, env: { ...outer, ...noProfile, COPILOT_BASH_PATH: shim.program } }
}
