import { mkdirSync, readdirSync, rmSync, statSync } from 'node:fs'
import { lstat } from 'node:fs/promises'
import { join } from 'node:path'
import { tryJson } from '../../lib/json.ts'
import { writePrivateFile } from '../../lib/private-file.ts'
import { sha256 } from '../../lib/sha256.ts'
import { BullpenError } from '../../protocol/core/errors.ts'
import type { PlacedCheck } from '../../protocol/features/changes/change.ts'
import { CheckResult } from '../../protocol/features/runs/evidence.ts'
import { commandsFor, setupDigest, type Use, withCleanCheckout } from '../../runner/worktrees/index.ts'
import { treeOf } from '../../workspace/change/footing.ts'
import type { Checked } from '../../workspace/checks/gate.ts'
import { fieldsOf, git } from '../../workspace/git/git.ts'
import { readRecord, writeRecord } from '../../workspace/git/private/places.ts'
import { textOf } from '../../workspace/text-file.ts'
import { failuresOf, setUpOf } from '../../workspace/worktree/setup.ts'
import { uncommittable } from '../../workspace/worktree/uncommittable.ts'

// A check that has passed is not run again on the same tree with the same set-up. A failure is never kept.

const KEPT_MS = 7 * 24 * 3_600_000
const STATS_AT_ONCE = 256
const INSTALLED = /(^|\/)(node_modules|\.venv|\.husky\/_)\//

const SET_UP_HINT = 'The setting `worktree_setup` gives another command, or with "" none.'

async function filesFor(use: Use, tree: string): Promise<(check: PlacedCheck) => string> {
  const setup = [use.machine.project(use.origin).root, await setupDigest(use)]
  return ({ command, directory }) =>
    join(use.machine.passes, sha256(JSON.stringify([...setup, tree, directory, command])))
}

function keep(use: Use, file: string, result: CheckResult): void {
  if (result.exitCode !== 0) return
  mkdirSync(use.machine.passes, { recursive: true })
  writePrivateFile(file, JSON.stringify(result), { fsync: false })
  for (const name of readdirSync(use.machine.passes)) {
    const path = join(use.machine.passes, name)
    if ((statSync(path, { throwIfNoEntry: false })?.mtimeMs ?? Infinity) < Date.now() - KEPT_MS)
      rmSync(path, { force: true })
  }
}

/** The result of each check on exactly what a commit holds. It throws if a checkout of that cannot be set up. */
export async function checkCommit(use: Use, commit: string, checks: PlacedCheck[]): Promise<CheckResult[]> {
  const tree = await treeOf(use.origin, commit)
  const fileOf = await filesFor(use, tree)
  const passOf = (check: PlacedCheck) => CheckResult.safeParse(tryJson(textOf(fileOf(check)))).data
  const passes = checks.flatMap((check) => passOf(check) ?? [])
  if (passes.length === checks.length) return passes
  return withCleanCheckout(use, commit, async (root) => {
    const results: CheckResult[] = []
    for (const check of checks) {
      const result = passOf(check) ?? { ...(await runIn(use, root, check)), tree }
      keep(use, fileOf(check), result)
      results.push(result)
    }
    // A failure says nothing of the tree if its dependencies could not be installed.
    const [failure] = failuresOf(setUpOf(root))
    if (failure && results.some(({ exitCode }) => exitCode !== 0))
      throw new BullpenError('conflict', failure.trim(), SET_UP_HINT)
    return results
  })
}

/** A change may have removed the directory. */
async function runIn(use: Use, root: string, { command, directory }: PlacedCheck) {
  const cwd = join(root, directory)
  if (statSync(cwd, { throwIfNoEntry: false })?.isDirectory()) return commandsFor(use)(command, cwd)
  return {
    command,
    exitCode: 1,
    timedOut: false,
    durationMs: 0,
    output: `There is no directory ${directory} to run it in.`,
  }
}

/**
 * Runs checks in a worktree, and keeps their passes unless they may have leant on something that a commit will not
 * have, such as an ignored file that the agent or an earlier check wrote.
 */
export async function keepingPasses<T>(
  use: Use,
  { root, directory }: { root: string; directory: string },
  check: () => Promise<T>,
  checkedOf: (result: T) => Checked,
): Promise<T> {
  const isAsSetUp = await hasOnlySetUp(root)
  const checked = await check()
  if (!isAsSetUp || (await uncommittable(root)).length > 0 || (await hasEmptyDirectory(root))) return checked
  const { checks, unstable } = checkedOf(checked)
  for (const result of unstable.length > 0 ? [] : checks)
    keep(use, (await filesFor(use, result.tree))({ ...result, directory }), result)
  return checked
}

/** The ignored files that a worktree has now are those of its set-up. */
export function markAsSetUp(root: string): void {
  writeRecord(root, 'as-set-up', `${Date.now() + 1}`)
}

/** Whether its ignored files are dependencies and copies that nothing has touched. What was built from an earlier tree may be stale. */
async function hasOnlySetUp(root: string): Promise<boolean> {
  const [sinceMs, { copied }] = [Number(readRecord(root, 'as-set-up')), setUpOf(root)]
  const ignored = fieldsOf(await git(root, 'ls-files', '-z', '--others', '--ignored', '--exclude-standard'))
  if (!ignored.every((path) => INSTALLED.test(path) || path in copied)) return false
  while (ignored.length > 0) {
    const stats = await Promise.all(
      ignored.splice(-STATS_AT_ONCE).map((path) => lstat(join(root, path)).catch(() => undefined)),
    )
    if (stats.some((one) => !one || one.ctimeMs > sinceMs)) return false
  }
  return true
}

/** Hidden ones are left out, since a sandbox holds the place of missing settings with those. */
async function hasEmptyDirectory(root: string): Promise<boolean> {
  const list = async (...flags: string[]) =>
    fieldsOf(await git(root, 'ls-files', '-z', '--others', '--exclude-standard', '--directory', ...flags))
  const [all, filled] = await Promise.all([list(), list('--no-empty-directory')])
  return all.some((path) => path.endsWith('/') && !/(^|\/)\./.test(path) && !filled.includes(path))
}
