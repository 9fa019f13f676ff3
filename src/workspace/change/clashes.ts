import { fieldsOf, git, gitWith } from '../git/git.ts'
import { mergeCommits } from '../worktree/merges.ts'
import { commitOf, pathsBetween } from '../worktree/trees.ts'
import { type Footing, mergedOnto, workOf } from './footing.ts'

const LISTING_BYTES = 4 * 1024 * 1024
const PATCH_BYTES = 256 * 1024
const COMMITS_SEARCHED = 30
const SUSPECTS = 8

/** The files that a worktree has changed. It reads no new file, so it is cheap beside a merge. */
export async function touchedIn({ root, since }: Footing): Promise<string[]> {
  const listings = await Promise.all(
    [
      ['diff-index', '-z', '--name-only', '--no-renames', '--ignore-submodules=dirty', since, '--'],
      ['ls-files', '-z', '--others', '--exclude-standard'],
    ].map((args) => gitWith(root, args, { maxBytes: LISTING_BYTES })),
  )
  return listings.flatMap(({ stdout }) => fieldsOf(stdout))
}

/** The files in which two worktrees' work would conflict if both were landed on the first one's base. */
export async function conflictsBetween(one: Footing, other: Footing): Promise<string[]> {
  const { root, tip } = one
  const onTip = async (footing: Footing) => {
    const work = await workOf(footing)
    const { tree, conflicts } = await mergedOnto(root, tip, footing.since, work)
    return conflicts.length > 0 ? work : commitOf(root, tree, [tip], 'Work')
  }
  const [ours, theirs] = await Promise.all([onTip(one), onTip(other)])
  return (await mergeCommits(root, ours, theirs)).conflicts
}

export interface Suspect {
  commit: string
  subject: string
  /** Something points to it, beyond its having landed. */
  isLikely: boolean
}

const wordsIn = (text: string) => new Set(text.match(/[\p{L}_][\p{L}\p{N}_]{2,}/gu))

/** The words that a patch adds and those that it takes away, the names of files included. */
async function wordsChanged(cwd: string, from: string, to: string) {
  const { stdout } = await gitWith(cwd, ['-c', 'core.bigFileThreshold=1m', 'diff-tree', '-r', '-p', '-U0', from, to], {
    maxBytes: PATCH_BYTES,
  })
  const [added, removed] = [/^\+.*/gm, /^-.*/gm].map((lines) => wordsIn(stdout.match(lines)?.join('\n') ?? '')) as [
    Set<string>,
    Set<string>,
  ]
  return { added, gone: [...removed].filter((word) => !added.has(word)) }
}

/**
 * What has reached the base since some work began, the likeliest cause of its failure first: a commit that took away a
 * name which the work uses, or changed a file that the failure names or that the work changed.
 */
export async function suspectsIn(
  cwd: string,
  { tip, since, head }: Pick<Footing, 'tip' | 'since' | 'head'>,
  failure: string,
): Promise<Suspect[]> {
  const format = [
    '--no-commit-header',
    '--format=%H %s',
    '--first-parent',
    '--min-parents=1',
    `--max-count=${COMMITS_SEARCHED}`,
  ]
  const lines = (await git(cwd, 'rev-list', ...format, tip, `^${since}`, `^${head}`, '--')).split('\n').filter(Boolean)
  const [own, { added: used }, said] = [
    new Set(await pathsBetween(cwd, since, head)),
    await wordsChanged(cwd, since, head),
    wordsIn(failure),
  ]
  const scored = []
  for (const line of lines) {
    const commit = line.slice(0, line.indexOf(' '))
    const [paths, { gone }] = await Promise.all([
      pathsBetween(cwd, `${commit}^`, commit),
      wordsChanged(cwd, `${commit}^`, commit),
    ])
    const signs = [
      gone.some((word) => used.has(word) && said.has(word)),
      paths.some((path) => path.length > 3 && failure.includes(path)),
      paths.some((path) => own.has(path)),
    ]
    scored.push({ commit, subject: line.slice(commit.length + 1), score: signs.filter(Boolean).length })
  }
  return scored
    .sort((a, b) => b.score - a.score)
    .slice(0, SUSPECTS)
    .map(({ score, ...suspect }) => ({ ...suspect, isLikely: score > 0 }))
}
