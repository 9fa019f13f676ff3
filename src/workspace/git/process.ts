import { accessSync, constants } from 'node:fs'
import { delimiter, join } from 'node:path'
import { fileURLToPath } from 'node:url'
import { type Env, type Execution, execute, type Outcome } from '../exec/exec.ts'
import { withOwnPath } from '../exec/own-path.ts'

// Git as a process: unattended, and with no hook, fsmonitor or nested repository. Others use run.ts, which adds to it.

export interface GitRun extends Omit<Execution, 'cwd' | 'timeoutSeconds'> {
  /** Settings for this one command, as `key=value`. */
  config?: string[] | undefined
  /** By default ten minutes, which is enough to check out a very large tree. */
  timeoutSeconds?: number | undefined
}

const TIMEOUT_SECONDS = 600
export const SETTINGS = [
  'core.hooksPath=/dev/null',
  'core.fsmonitor=false',
  'log.showSignature=false',
  'submodule.recurse=false',
  'fetch.recurseSubmodules=false',
  'push.recurseSubmodules=no',
  'status.submoduleSummary=false',
  'diff.submodule=short',
]
/** Plumbing runs no external diff or textconv unless it is asked to. These do. */
const SHOWS_DIFFS = new Set(['diff', 'log', 'show'])
/** These need git's helper programs, which the guard hides, and the settings keep them out of submodules. */
const USES_REMOTES = new Set(['fetch', 'push', 'ls-remote', 'clone'])
const GUARD = fileURLToPath(new URL('../git-guard', import.meta.url))

/** Set while a git hook runs. They would point every command at that hook's repository. */
export const OF_A_HOOK: Env = { GIT_DIR: undefined, GIT_WORK_TREE: undefined, GIT_INDEX_FILE: undefined }

/** Runs git. Like `execute`, it throws only if git cannot be started or the signal aborts. */
export async function executeGit(cwd: string, args: string[], run: GitRun): Promise<Outcome> {
  const { config = [], timeoutSeconds = TIMEOUT_SECONDS, ...execution } = run
  const command = commandIn(args)
  const settings = [...SETTINGS, ...config].flatMap((setting) => ['-c', setting])
  const words = SHOWS_DIFFS.has(command)
    ? args.toSpliced(args.indexOf(command) + 1, 0, '--no-ext-diff', '--no-textconv')
    : args
  const own = withOwnPath(run.env)
  const env = { ...own, GIT_TERMINAL_PROMPT: '0', ...(!USES_REMOTES.has(command) && guarded(own)) }
  return execute('git', ['--no-pager', ...settings, ...words], { ...execution, cwd, env, timeoutSeconds })
}

/** The subcommand, which may follow options of git's own. */
export function commandIn(args: string[]): string {
  return args.find((word, at) => !word.startsWith('-') && args[at - 1] !== '-c') ?? args[0] ?? ''
}

/** Git puts its exec path first on the PATH of what it starts, so a `git` there decides which other gits run. */
function guarded({ PATH = '/usr/bin:/bin', GIT_EXEC_PATH = '' }: Env): Env {
  // Git would pass over a guard that it cannot run.
  accessSync(join(GUARD, 'git'), constants.X_OK)
  if (GUARD.includes(delimiter)) throw new Error(`Bullpen cannot run git from a path with "${delimiter}": ${GUARD}`)
  return { GIT_EXEC_PATH: GUARD, BULLPEN_GIT_PATH: PATH, BULLPEN_GIT_EXEC_PATH: GIT_EXEC_PATH }
}
