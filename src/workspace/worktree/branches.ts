import { BullpenError } from '../../protocol/core/errors.ts'
import { git } from '../git/git.ts'
import { setBase } from './base.ts'

export function isOurBranch(branch: string): boolean {
  return /^bullpen(-\d+)?\//.test(branch)
}

/**
 * The name that a wanted branch has, or can have. Git keeps branches as files, so `bullpen/bob` cannot stand beside
 * `bullpen` or `bullpen/bob/draft`. Then it is `bullpen-2/bob`.
 */
export async function branchFor(repository: string, wanted: string): Promise<{ branch: string; exists: boolean }> {
  const all = (await git(repository, 'for-each-ref', '--format=%(refname:lstrip=2)', 'refs/heads')).split('\n')
  // Some file systems take `Bullpen` for `bullpen`.
  const isUnder = (one: string, other: string) => one.toLowerCase().startsWith(`${other.toLowerCase()}/`)
  const unnumbered = (name: string) => name.replace(/^([^/]+)-\d+\//, '$1/')
  const made = all.includes(wanted) ? wanted : all.find((name) => unnumbered(name) === wanted)
  if (made) return { branch: made, exists: true }
  for (let number = 1; ; number++) {
    const branch = number === 1 ? wanted : wanted.replace(/^[^/]+/, `$&-${number}`)
    if (!all.some((name) => isUnder(name, branch) || isUnder(branch, name))) return { branch, exists: false }
  }
}

export async function assertNotCheckedOut(repository: string, branch: string): Promise<void> {
  const holder = await git(repository, 'for-each-ref', '--format=%(worktreepath)', `refs/heads/${branch}`)
  if (holder === '') return
  const hint = 'Switch to another branch there, or run `git worktree prune` if that folder is gone, and try again.'
  throw new BullpenError('conflict', `The branch ${branch} is checked out in ${holder}.`, hint)
}

/** Forgets what was known about a branch that has been deleted. */
export async function forgetBranch(repository: string, branch: string): Promise<void> {
  await git(repository, 'update-ref', '-d', `refs/bullpen/landing/${encodeURIComponent(branch)}`)
  await setBase(repository, branch, null)
}
