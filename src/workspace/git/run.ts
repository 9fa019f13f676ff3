import { checkoutAround } from '../../lib/checkout.ts'
import { pause } from '../../lib/signals.ts'
import type { Env, Outcome } from '../exec/exec.ts'
import { realPath } from '../paths.ts'
import { type GitSetting, gitSettings } from './config.ts'
import { assertNoneRefused, confinedDrivers } from './drivers.ts'
import { catchUp, changeOutside } from './private/index.ts'
import { trustedPlace } from './private/places.ts'
import { commandIn, executeGit, type GitRun, OF_A_HOOK } from './process.ts'

// Every git command of Bullpen's runs here: unattended, and without running anything that an agent may have written.

const setOf = (words: string) => new Set(words.split(' '))
/** These neither read a file of the checkout nor write its index, so they run no filter or merge driver. */
const RUNS_NO_DRIVER = setOf(
  '--version check-ignore check-ref-format commit-tree config diff-tree fetch for-each-ref init ls-remote ls-tree ' +
    'merge-base push remote rev-list rev-parse show-ref symbolic-ref update-ref var',
)
/** These move a checkout's HEAD, branch or index. What another command does to them is noticed by the next one. */
const MOVES = setOf('add checkout commit merge read-tree reset switch symbolic-ref update-ref write-tree')

/** Some commands, such as a fetch, read every worktree's entry first, and give up on one that is being added or removed. */
const MET_HALF_A_WORKTREE = /^fatal: .*\bworktrees\/[^/\n]+\/(HEAD|commondir)(?![.\w])/m
const RETRY_WAITS_MS = [50, 500, 2000]

/** Runs git. It throws if git cannot be started, the signal aborts, or a filter is needed that cannot be confined. */
export async function runGit(cwd: string, args: string[], run: GitRun): Promise<Outcome> {
  const command = commandIn(args)
  const top = run.env.GIT_DIR ? (run.env.GIT_WORK_TREE ?? cwd) : (checkoutAround(realPath(cwd)) ?? cwd)
  const place = run.env.GIT_DIR ? null : trustedPlace(top)
  // Its `.git` may point at a directory that an agent writes, now or a moment from now.
  const env = place ? { ...run.env, GIT_DIR: place.admin, GIT_WORK_TREE: place.root } : run.env
  const settings = RUNS_NO_DRIVER.has(command) ? [] : await gitSettings(cwd, top, { ...run, env })
  const drivers = await confinedDrivers(settings, top)
  const execute = async () => {
    const attempt = () => executeGit(cwd, args, { ...run, env, config: [...drivers.config, ...(run.config ?? [])] })
    let outcome = await attempt()
    for (const waitMs of RETRY_WAITS_MS) {
      if (outcome.code === 0 || !MET_HALF_A_WORKTREE.test(outcome.stderr)) break
      await pause(waitMs, run.signal)
      outcome = await attempt()
    }
    assertNoneRefused(drivers, outcome)
    return outcome
  }
  if (!place) return execute()
  if (MOVES.has(command) && !env.GIT_INDEX_FILE) return changeOutside(place, command === 'reset', execute)
  await catchUp(place)
  return execute()
}

/** The person's git settings for a checkout or worktree, given its top. None if git cannot read them. */
export function settingsAt(root: string, env: Env): Promise<GitSetting[]> {
  const place = trustedPlace(root)
  const theirs = { ...env, ...OF_A_HOOK, ...(place && { GIT_DIR: place.admin, GIT_WORK_TREE: place.root }) }
  return gitSettings(root, root, { env: theirs }).catch(() => [])
}
