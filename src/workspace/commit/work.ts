import { BullpenError } from '../../protocol/core/errors.ts'
import { secretIn } from '../../protocol/core/secrets.ts'
import { askGit, assertCheckout, commitAt, git, isAncestor } from '../git/git.ts'
import { commitOf } from '../worktree/trees.ts'
import { type Habits, habitsAt, makeCommit } from './commit.ts'
import { commitsOf } from './history.ts'
import { signedOff } from './sign-off.ts'

export interface Work {
  branch: string
  tree: string
  message: string
  /** The commit that the work is measured from. */
  since: string
  /** Commits that are published or the base's. Neither they nor their ancestors are remade. */
  keep: string[]
  /** Whether one new commit takes the place of all that the branch has. */
  asOne?: boolean
  /** With `asOne`, a commit of the branch that has been published, and stays. */
  onto?: string | undefined
  /** A commit whose changes the tree has taken in. */
  merging?: string | null | undefined
}

/** Puts exactly this tree at the tip of a worktree's branch, in commits as the user would make them. Safe to repeat. */
export async function commitWork(root: string, work: Work): Promise<string> {
  const { branch, tree, message, since, keep, merging } = work
  assertCheckout(root)
  const ref = `refs/heads/${branch}`
  const [before, habits] = await Promise.all([returnToBranch(root, ref, work), habitsAt(root, since)])
  const tip = work.asOne ? since : await remade(root, before, [since, ...keep, ...(merging ? [merging] : [])], habits)
  const parents = work.onto
    ? (await git(root, 'merge-base', '--independent', work.onto, tip, merging ?? tip)).split('\n')
    : await independent(root, tip, merging)
  const [first = tip] = parents
  const isThere = parents.length === 1 && (await git(root, 'rev-parse', `${first}^{tree}`)) === tree
  const commit = isThere
    ? await git(root, 'rev-parse', first)
    : await makeCommit(root, { tree, parents, message }, habits)
  if (commit !== before) await git(root, 'update-ref', ref, commit, before)
  await git(root, 'reset', '--quiet')
  return commit
}

/**
 * Gives the branch whatever was committed away from it, and checks it out. This comes before any commit is remade,
 * or a repeat after a crash would take the old ones for more work.
 */
async function returnToBranch(root: string, ref: string, { tree, message }: Work): Promise<string> {
  const [tip, head, current] = await Promise.all([
    commitAt(root, ref),
    commitAt(root, 'HEAD'),
    askGit(root, 'symbolic-ref', '--quiet', 'HEAD'),
  ])
  if (tip && current === ref) return tip
  const start = tip ?? head
  if (!start) {
    const hint = `Make it again with \`git update-ref ${ref} COMMIT\`; \`git reflog\` lists recent commits.`
    throw new BullpenError('conflict', `The branch of ${root} is gone, and no commit is checked out there.`, hint)
  }
  const parents = await independent(root, start, head)
  const joined = parents.length > 1 ? await commitOf(root, tree, parents, message) : (parents[0] ?? start)
  await git(root, 'update-ref', ref, joined, tip ?? '')
  await git(root, 'symbolic-ref', 'HEAD', ref)
  return joined
}

/** Whether a commit that is not among these or their ancestors adds a secret, or has one in its message. A log too large to read may. */
export async function hasSecretInHistory(root: string, kept: string[]): Promise<boolean> {
  const log = (...options: string[]) => askGit(root, 'log', '--no-color', ...options, 'HEAD', '--not', ...kept)
  const [patches, messages] = await Promise.all([log('--format=', '--cc', '--text'), log('--format=%B')])
  if (patches === null || messages === null) return true
  const added = patches.match(/^\+.*/gm) ?? []
  return secretIn([messages, ...added.map((line) => line.replace(/^\++/, ''))].join('\n')) !== undefined
}

/** The fewest parents for a commit that is to descend from both. */
async function independent(root: string, ours: string, theirs: string | null | undefined): Promise<string[]> {
  if (!theirs || (await isAncestor(root, theirs, ours))) return [ours]
  return (await isAncestor(root, ours, theirs)) ? [theirs] : [ours, theirs]
}

/** No key is within an agent's reach, so its commits are made again here. Gives the new tip. */
async function remade(root: string, tip: string, kept: string[], habits: Habits): Promise<string> {
  if (!habits.signs && !habits.signOff) return tip
  const successors = new Map<string, string>()
  for (const commit of await commitsOf(root, tip, kept)) {
    const isAsWanted =
      !commit.parents.some((parent) => successors.has(parent)) &&
      signedOff(commit.message, habits.signOff) === commit.message &&
      (!habits.signs || (await isSigned(root, commit.id)))
    if (isAsWanted) continue
    const parents = commit.parents.map((parent) => successors.get(parent) ?? parent)
    successors.set(commit.id, await makeCommit(root, { ...commit, parents }, habits))
  }
  return successors.get(tip) ?? tip
}

async function isSigned(root: string, commit: string): Promise<boolean> {
  const [header = ''] = (await git(root, 'cat-file', 'commit', commit)).split('\n\n', 1)
  return /^gpgsig(-sha256)? /m.test(header)
}
