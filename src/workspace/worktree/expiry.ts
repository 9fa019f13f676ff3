import { mkdirSync } from 'node:fs'
import { dirname, join } from 'node:path'
import { z } from 'zod'
import { tryJson } from '../../lib/json.ts'
import { writePrivateFile } from '../../lib/private-file.ts'
import { askGit, git, gitWith } from '../git/git.ts'
import { commonOf, folderFor } from '../git/private/places.ts'
import { textOf } from '../text-file.ts'
import { isOurBranch } from './branches.ts'
import { SAVED } from './removal.ts'

// A ref has no date of its own, so we note when each was first seen to be spent, and delete it some time after that.

export const KEPT_DAYS = 30
const BASES_TRIED = 5
const COMMITS_TRIED = 10

/** From `REF ID` to when it was first seen to be spent. */
const Spent = z.record(z.string(), z.number())

export interface Expiry {
  under: string
  /** Only of a run that is known to have ended is this true. */
  isFinished(runId: string): boolean
  nowMs: number
  signal: AbortSignal
}

/** Deletes the refs of finished work that have had their time, and gives their names. */
export async function expireRefs(repository: string, { under, isFinished, nowMs, signal }: Expiry): Promise<string[]> {
  const lines = async (...args: string[]) =>
    (await git(repository, 'for-each-ref', ...args)).split('\n').filter(Boolean)
  const branches = await lines('--format=%(refname:lstrip=2)', '--sort=-committerdate', 'refs/heads')
  const bases = branches.filter((branch) => !isOurBranch(branch)).slice(0, BASES_TRIED)
  const isSpent = async (kind: string, name: string, id: string) => {
    if (kind === 'turns') return true
    if (kind === 'runs') return isFinished(name)
    if (kind === 'base') return !branches.includes(decodeURIComponent(dirname(name)))
    if (kind === 'pushed' && branches.includes(name)) return false
    if (kind === 'pushed' && (await lines('--contains', id, 'refs/bullpen/saved')).length > 0) return true
    return (kind === 'pushed' || kind === 'saved') && hasLanded(repository, id, bases)
  }

  const file = join(under, '.expiry', `${folderFor(commonOf(repository) ?? repository)}.json`)
  const before = Spent.safeParse(tryJson(textOf(file))).data ?? {}
  const spent: z.infer<typeof Spent> = {}
  const deleted: string[] = []
  for (const line of await lines('--format=%(refname) %(objectname)', 'refs/bullpen')) {
    signal.throwIfAborted()
    const [ref = '', id = ''] = line.split(' ')
    const [, , kind = '', ...name] = ref.split('/')
    if (!(await isSpent(kind, name.join('/'), id))) continue
    const sinceMs = before[line] ?? nowMs
    const isDue = nowMs - sinceMs >= KEPT_DAYS * 86_400_000
    if (isDue && (await askGit(repository, 'update-ref', '-d', ref, id)) !== null) deleted.push(ref)
    else spent[line] = sinceMs
  }
  mkdirSync(dirname(file), { recursive: true })
  writePrivateFile(file, JSON.stringify(spent), { fsync: false })
  return deleted
}

/** Whether one of the person's branches has, or once had, all that a commit would bring, and all that is saved with it. */
async function hasLanded(repository: string, commit: string, bases: string[]): Promise<boolean> {
  const [parents = '', subject = ''] = (await git(repository, 'log', '-1', '--format=%P%n%s', commit)).split('\n')
  for (const parent of subject.startsWith(SAVED) ? parents.split(' ') : []) {
    if (!(await hasLanded(repository, parent, bases))) return false
  }
  for (const base of bases.map((name) => `refs/heads/${name}`)) {
    // Later work may have changed the same lines, so the commits just after it are tried too.
    const since = await git(repository, 'log', '-1', '--format=%ct', commit)
    const later = await git(
      repository,
      'rev-list',
      '--first-parent',
      '--reverse',
      `--max-age=${since}`,
      base,
      `^${commit}`,
    )
    for (const tip of [base, ...later.split('\n').filter(Boolean).slice(0, COMMITS_TRIED)]) {
      const merged = await gitWith(repository, ['merge-tree', '--write-tree', tip, commit], { allow: [1, 128, 129] })
      if (merged.code === 0 && merged.stdout.trim() === (await git(repository, 'rev-parse', `${tip}^{tree}`)))
        return true
    }
  }
  return false
}
