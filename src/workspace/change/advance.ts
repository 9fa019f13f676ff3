import { lstat, rm } from 'node:fs/promises'
import { join } from 'node:path'
import { pause } from '../../lib/signals.ts'
import { oneLine } from '../../lib/text.ts'
import { BullpenError } from '../../protocol/core/errors.ts'
import { isCredentialVariable } from '../credentials.ts'
import { askGit, commitAt, currentBranch, git, isCheckout } from '../git/git.ts'
import { OF_A_HOOK } from '../git/process.ts'
import { runGit } from '../git/run.ts'
import { stampFrom } from '../stamps.ts'
import { pathsBetween } from '../worktree/trees.ts'

/** An editor's `git status` holds the index's lock for a moment. */
const LOCK_WAITS_MS = [100, 400, 1500]
/** For the branch's log. */
const REASON = 'bullpen land'

/**
 * Moves a branch from one commit to a later one, together with the checkout that has it, if any. False if the branch is
 * no longer at `from`. It throws if something of the person's is in the way. Either way nothing is changed.
 */
export async function advance(repository: string, branch: string, from: string, to: string): Promise<boolean> {
  const ref = `refs/heads/${branch}`
  for (const waitMs of [...LOCK_WAITS_MS, null]) {
    if ((await commitAt(repository, ref)) !== from) break
    const checkout = await git(repository, 'for-each-ref', '--format=%(worktreepath)', ref)
    const failure = await (checkout && isCheckout(checkout)
      ? moveCheckout(checkout, branch, from, to)
      : moveRef(repository, ref, from, to, checkout !== ''))
    if (failure === null || (await commitAt(repository, ref)) !== from) break
    if (waitMs === null || !failure.includes('.lock')) throw inTheWay(checkout || repository, failure)
    await pause(waitMs)
  }
  // The person may have committed on top already.
  return (await askGit(repository, 'merge-base', '--is-ancestor', to, ref)) !== null
}

/** Gives git's words if it fails. */
async function attempt(cwd: string, args: string[], config: string[] = []): Promise<string | null> {
  const harmless = Object.entries(process.env).filter(([name]) => !isCredentialVariable(name))
  const { code, stderr } = await runGit(cwd, args, {
    config,
    env: { ...Object.fromEntries(harmless), ...OF_A_HOOK, LC_ALL: 'C', GIT_REFLOG_ACTION: REASON },
  })
  return code === 0 ? null : stderr
}

async function moveRef(
  repository: string,
  ref: string,
  from: string,
  to: string,
  isListed: boolean,
): Promise<string | null> {
  // Of git's commands only fetch knows whether a branch is being rebased or bisected. A checkout that is gone does neither.
  const inUse = isListed
    ? null
    : await attempt(repository, ['fetch', '--dry-run', '--quiet', '--no-write-fetch-head', '.', `${to}:${ref}`])
  return inUse ?? attempt(repository, ['update-ref', '-m', REASON, ref, to, from])
}

/** One git process does it all, in a session of its own, so that it finishes even if we are killed. */
async function moveCheckout(checkout: string, branch: string, from: string, to: string): Promise<string | null> {
  const forward = [
    'merge',
    '--quiet',
    '--ff-only',
    '--no-autostash',
    '--no-overwrite-ignore',
    '--no-verify-signatures',
    to,
  ]
  const before = await stampsOf(checkout, await pathsBetween(checkout, from, to))
  const failure = await attempt(checkout, forward, [`branch.${branch}.mergeOptions=`])
  if (failure !== null) {
    if ((await commitAt(checkout, 'HEAD')) === from) await putBack(checkout, to, before).catch(() => undefined)
    return failure
  }
  // Git has no way to merge only from a given commit. If the person rewound or switched in that instant, it is undone.
  const was = await commitAt(checkout, 'ORIG_HEAD')
  if (was && (was !== from || (await currentBranch(checkout)) !== branch) && (await commitAt(checkout, 'HEAD')) === to)
    await git(checkout, 'reset', '--quiet', '--keep', was)
  return null
}

async function stampsOf(checkout: string, paths: string[]): Promise<Map<string, string>> {
  const stamps = new Map<string, string>()
  for (const path of paths)
    stamps.set(path, stampFrom(await lstat(join(checkout, path), { bigint: true }).catch(() => undefined)))
  return stamps
}

/**
 * Git leaves the files that it has written if a filter or the disk fails it half-way. Only a file that changed during
 * the merge, and is now gone or as the merge would have it, is put back. So no edit of the person's can be lost.
 */
async function putBack(checkout: string, to: string, before: Map<string, string>): Promise<void> {
  for (const [path, stamp] of await stampsOf(checkout, [...before.keys()])) {
    if (stamp === before.get(path)) continue
    const [held, wanted] = await Promise.all([
      askGit(checkout, 'hash-object', '--', path),
      askGit(checkout, 'rev-parse', `${to}:${path}`),
    ])
    if (stamp !== '' && (held === null || held !== wanted)) continue
    if (before.get(path) === '') await rm(join(checkout, path), { force: true })
    else await askGit(checkout, 'checkout-index', '--force', '--index', '--', path)
  }
}

function inTheWay(checkout: string, failure: string): BullpenError {
  const files = [...failure.matchAll(/^\t(.+)$/gm)].map(([, file]) => file)
  if (files.length === 0)
    return new BullpenError(
      'conflict',
      `Nothing was changed in ${checkout}: ${oneLine(failure, 300)}`,
      'Settle that, and land it again.',
    )
  const message = `Nothing was changed in ${checkout}: the merge would overwrite your uncommitted ${oneLine(files.join(', '), 300)}.`
  return new BullpenError('conflict', message, 'Commit, stash or move that, and land it again.')
}
