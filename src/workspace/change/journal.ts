import { askGit, commitAt, git, isAncestor } from '../git/git.ts'

// Before a base moves, each branch's ref here is given the commit that it lands as. A repeat after a crash reads
// from that whether it did.

export interface Entry {
  /** The branch's commit, and the one that stands for it on the base. */
  head: string
  commit: string
  verified: boolean
}

const refOf = (branch: string) => `refs/bullpen/landing/${encodeURIComponent(branch)}`

export async function noteLanding(cwd: string, branch: string, { head, commit, verified }: Entry): Promise<void> {
  // A ref has room for words only in its log, to which git adds nothing unless the value changes.
  await askGit(cwd, 'update-ref', '-d', refOf(branch))
  await git(cwd, 'update-ref', '--create-reflog', '-m', `${head} ${verified}`, refOf(branch), commit)
}

/** What was noted for this head, if `tip` has it. */
export async function earlierLanding(cwd: string, branch: string, head: string, tip: string): Promise<Entry | null> {
  const commit = await commitAt(cwd, refOf(branch))
  if (!commit || !(await isAncestor(cwd, commit, tip))) return null
  const [noted, verified] = (await git(cwd, 'log', '--walk-reflogs', '-1', '--format=%gs', refOf(branch), '--')).split(
    ' ',
  )
  return noted === head ? { head, commit, verified: verified === 'true' } : null
}
