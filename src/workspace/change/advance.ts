import { rm } from 'node:fs/promises'
import { join } from 'node:path'
import { pause } from '../../lib/signals.ts'
import { oneLine } from '../../lib/text.ts'
import { BullpenError } from '../../protocol/core/errors.ts'
import { isCredentialVariable } from '../credentials.ts'
import { askGit, commitAt, currentBranch, fieldsOf, git, gitWith, isCheckout } from '../git/git.ts'
import { OF_A_HOOK } from '../git/process.ts'
import { runGit } from '../git/run.ts'

/** An editor's `git status` holds the index's lock for a moment. */
const LOCK_WAITS_MS = [100, 400, 1500]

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
    env: { ...Object.fromEntries(harmless), ...OF_A_HOOK, LC_ALL: 'C' },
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
  return inUse ?? attempt(repository, ['update-ref', '-m', 'bullpen: land', ref, to, from])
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
  const wasClean = (await attempt(checkout, ['read-tree', '--dry-run', '-m', '-u', from, to])) === null
  const failure = await attempt(checkout, forward, [`branch.${branch}.mergeOptions=`])
  if (failure !== null) {
    const mayHaveBegun = wasClean && !/\.lock|would be (overwritten|removed)/.test(failure)
    if (mayHaveBegun && (await commitAt(checkout, 'HEAD')) === from) await putBack(checkout, from, to)
    return failure
  }
  // Git has no way to merge only from a given commit. If the person rewound or switched in that instant, it is undone.
  const was = await commitAt(checkout, 'ORIG_HEAD')
  if (was && (was !== from || (await currentBranch(checkout)) !== branch) && (await commitAt(checkout, 'HEAD')) === to)
    await git(checkout, 'reset', '--quiet', '--keep', was)
  return null
}

/** Git leaves the files that it has written if a filter or the disk fails it half-way. None of them had an edit. */
async function putBack(checkout: string, from: string, to: string): Promise<void> {
  const paths = async (filter: string) =>
    fieldsOf(await git(checkout, 'diff-tree', '-r', '-z', '--name-only', `--diff-filter=${filter}`, from, to))
  for (const path of await paths('A')) await rm(join(checkout, path), { force: true }).catch(() => undefined)
  const input = (await paths('a')).map((path) => `${path}\0`).join('')
  await gitWith(checkout, ['checkout-index', '--force', '--index', '-z', '--stdin'], { input }).catch(() => undefined)
}

function inTheWay(checkout: string, failure: string): BullpenError {
  const files = [...failure.matchAll(/^\t(.+)$/gm)].map(([, file]) => file)
  if (files.length === 0)
    return new BullpenError(
      'conflict',
      `Nothing was changed in ${checkout}: ${oneLine(failure, 300)}`,
      'Settle that first.',
    )
  const message = `Nothing was changed in ${checkout}: the merge would overwrite your uncommitted ${oneLine(files.join(', '), 300)}.`
  return new BullpenError('conflict', message, 'Commit, stash or move that first.')
}
