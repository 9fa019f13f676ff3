import { join } from 'node:path'
import { sha256 } from '../../lib/sha256.ts'
import { oneLine, shellWord, storable } from '../../lib/text.ts'
import { BullpenError } from '../../protocol/core/errors.ts'
import type { CommandResult, RunCommand } from '../exec/commands.ts'
import { commitAt, committer, currentBranch, git } from '../git/git.ts'
import { HostileDirectory } from '../git/private/hostile.ts'
import { privateGitDirectory } from '../git/private/places.ts'
import { realPath } from '../paths.ts'
import { commitOf, pathsBetween, snapshot, withSnapshot } from '../worktree/trees.ts'
import { findHooks } from './find-hooks.ts'
import { GIT_SHIM, hookScript, type Staging } from './hook-script.ts'

export interface HookRun {
  /** The top of one of our worktrees. */
  root: string
  run: RunCommand
  /** The commit that the work is measured from. */
  since: string
  message: string
}

export type HookVerdict = { passed: true; message: string } | { passed: false; result: CommandResult }

/** In the private git directory, which the sandbox may write and no snapshot sees. */
const SCRATCH = 'commit-hooks'
/** A shell's code for a program that a signal ended is higher. */
const HIGHEST_EXIT_CODE = 128

/** Runs the project's hooks as git would for one commit of all the work. They may rewrite files and the message. */
export async function runCommitHooks(hookRun: HookRun): Promise<HookVerdict> {
  const { root, since, message } = hookRun
  // The files as they were when the hooks began. It is still there if we were killed while they ran.
  const saved = `refs/bullpen/hooks/${sha256(realPath(root)).slice(0, 16)}`
  await putBack(root, saved)
  const hooks = await findHooks(root, since)
  if (hooks.names.length === 0) return { passed: true, message }

  const [tree, branch, identity] = await Promise.all([snapshot(root), currentBranch(root), committer(root)])
  const start = await git(root, 'rev-parse', '--verify', `${since}^{commit}`)
  await git(root, 'update-ref', saved, await commitOf(root, tree, [start], 'Work before the commit hooks\n'))
  try {
    const verdict = await runStaged(hookRun, { hooks, since: start, tree, branch, identity })
    const wasKilled = !verdict.passed && (verdict.result.exitCode ?? Infinity) > HIGHEST_EXIT_CODE
    if (!wasKilled) await git(root, 'update-ref', '-d', saved)
    return verdict
  } finally {
    await putBack(root, saved)
  }
}

async function runStaged({ root, run, message }: HookRun, staging: Omit<Staging, 'scratch'>): Promise<HookVerdict> {
  const directory = privateGitDirectory(realPath(root))
  const [inside, scratch] = [new HostileDirectory(directory), join(directory, SCRATCH)]
  inside.remove(SCRATCH)
  try {
    inside.write(`${SCRATCH}/run`, hookScript({ ...staging, scratch }))
    inside.write(`${SCRATCH}/bin/git`, GIT_SHIM, { mode: 0o755 })
    inside.write(`${SCRATCH}/message`, message.replace(/\n?$/, '\n'))
    const result = await run(`sh ${shellWord(join(scratch, 'run'))}`, root)
    const step = staging.hooks.names.find((name) => name === inside.text(`${SCRATCH}/step`).trim())
    if (!step && !result.stoppedFrom)
      throw new BullpenError('internal', `The commit hooks could not be started: ${oneLine(result.output, 500)}`)
    const failed = { ...result, command: step ? `${step} hook` : 'commit hooks' }
    if (result.exitCode !== 0) return { passed: false, result: failed }
    const accepted = storable(inside.text(`${SCRATCH}/accepted`))
    if (accepted !== '') return { passed: true, message: accepted }
    return { passed: false, result: { ...failed, exitCode: 1, output: 'The commit message was left empty.' } }
  } finally {
    inside.remove(SCRATCH)
  }
}

/** A hook that is killed between its `git reset --hard` and its `git stash apply`, as lint-staged's, has undone the work. */
async function putBack(root: string, saved: string): Promise<void> {
  if (!(await commitAt(root, saved))) return
  await withSnapshot(root, async (now, indexed) => {
    const left = new Set(await pathsBetween(root, `${saved}^`, now))
    const undone = (await pathsBetween(root, `${saved}^`, saved)).filter((path) => !left.has(path))
    const restore = ['restore', `--source=${saved}`, '--worktree', '--pathspec-from-file=-', '--pathspec-file-nul']
    if (undone.length > 0) await indexed(['--literal-pathspecs', ...restore], undone.join('\0'))
  })
  await git(root, 'update-ref', '-d', saved)
}
