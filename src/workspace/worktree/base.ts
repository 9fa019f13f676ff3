import { git, gitWith } from '../git/git.ts'

// Where a branch of ours came from is one ref, `refs/bullpen/base/BRANCH/BASE`, so that it moves with the repository.

export interface Base {
  /** The branch that it is to land on. Null if it began on none. */
  name: string | null
  /** The last commit that it took from there. What comes after that is its own work, whatever becomes of the base. */
  since: string
}

/** No branch can be called this. */
const DETACHED = 'HEAD'

const prefixOf = (branch: string) => `refs/bullpen/base/${encodeURIComponent(branch)}/`

/** Null for a branch that an earlier version made. */
export async function baseOf(cwd: string, branch: string): Promise<Base | null> {
  const prefix = prefixOf(branch)
  const [since, ref] = (await git(cwd, 'for-each-ref', '--count=1', '--format=%(objectname) %(refname)', prefix)).split(
    ' ',
  )
  if (!since || !ref) return null
  const name = decodeURIComponent(ref.slice(prefix.length))
  return { name: name === DETACHED ? null : name, since }
}

/** With null, it forgets the branch. */
export async function setBase(cwd: string, branch: string, base: Base | null): Promise<void> {
  const ref = base && prefixOf(branch) + encodeURIComponent(base.name ?? DETACHED)
  const known = (await git(cwd, 'for-each-ref', '--format=%(refname)', prefixOf(branch))).split('\n')
  const deletions = known.filter((one) => one !== '' && one !== ref).map((one) => `delete ${one}\n`)
  await gitWith(cwd, ['update-ref', '--stdin'], {
    input: deletions.join('') + (base ? `update ${ref} ${base.since}\n` : ''),
  })
}
