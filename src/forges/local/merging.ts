import { oneLine } from '../../lib/text.ts'
import { BullpenError } from '../../protocol/core/errors.ts'
import type { Refusal } from '../forge.ts'
import type { Repository } from '../git.ts'
import { refusal } from '../rules.ts'

const USAGE_ERROR = 129

/** The tree that a merge would give, or null if it conflicts. No checkout is involved. */
export async function mergedTree(repository: Repository, tip: string, head: string): Promise<string | null> {
  const args = ['merge-tree', '--write-tree', '--no-messages', tip, head]
  const result = await repository.attempt(args)
  if (result.code === 0) return result.out
  if (result.code === 1 && result.out !== '') return null
  if (result.code !== USAGE_ERROR) throw repository.failure(args, result)
  throw new BullpenError('invalid_settings', 'The local forge needs git 2.38 or later.')
}

/** Whether the base has a head's work already, by a merge or as a squashed copy. An empty change is not work. */
export async function hasLanded(repository: Repository, tip: string, head: string, tree: string | null) {
  if (tree === null || tree !== (await repository.resolve(`${tip}^{tree}`))) return false
  if (await repository.contains(tip, head)) return true
  return (await repository.attempt(['diff', '--quiet', `${tip}...${head}`])).code === 1
}

export async function commitTree(repository: Repository, tree: string, parents: string[], message: string) {
  const hasIdentity = (await repository.ask('var', 'GIT_COMMITTER_IDENT')) !== null
  const config = hasIdentity ? [] : ['user.name=Bullpen', 'user.email=bullpen@localhost']
  return repository.run(['commit-tree', tree, ...parents.flatMap((parent) => ['-p', parent])], {
    input: message,
    config,
  })
}

/**
 * Moves a branch forward to a commit, together with the checkout that has it, if any. Git does so only where no
 * uncommitted, untracked or ignored file is in the way and no merge or rebase is under way; otherwise nothing changes.
 */
export async function advance(repository: Repository, branch: string, commit: string): Promise<Refusal | null> {
  const ref = `refs/heads/${branch}`
  const checkout = await repository.run(['for-each-ref', '--format=%(worktreepath)', ref])
  const forward = ['merge', '--quiet', '--ff-only', '--no-autostash', '--no-overwrite-ignore', commit]
  const { code, err } = checkout
    ? await repository.at(checkout).attempt(forward, { config: [`branch.${branch}.mergeOptions=`] })
    : await repository.attempt(['fetch', '--quiet', '--no-write-fetch-head', '.', `${commit}:${ref}`])
  if (code === 0) return null
  const files = [...err.matchAll(/^\t(.+)$/gm)].map(([, file]) => file)
  const why =
    files.length > 0
      ? `the merge would overwrite your uncommitted ${oneLine(files.join(', '), 300)}. Commit, stash or move that first.`
      : oneLine(err, 300)
  return refusal('checkout', `Nothing was changed in ${checkout || repository.root}: ${why}`)
}
