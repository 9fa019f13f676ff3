import { existsSync } from 'node:fs'
import { join } from 'node:path'
import { z } from 'zod'
import { tryJson } from '../../lib/json.ts'
import { askGit, git } from '../git/git.ts'
import { readRecord } from '../git/private/places.ts'

// Set-up copies ignored files such as `.env` into a worktree. They hold secrets, and stay out of git whatever an agent
// does to `.gitignore`.

const Copies = z.object({ copied: z.record(z.string(), z.unknown()) })

export function copiesIn(root: string): string[] {
  return Object.keys(Copies.safeParse(tryJson(readRecord(root, 'setup'))).data?.copied ?? {})
}

/** A sentence for each copy that the work has committed, or no longer ignores, with what to do. */
export async function exposedCopies(root: string, since: string): Promise<string[]> {
  const sentences: string[] = []
  for (const path of copiesIn(root)) {
    if (await askGit(root, 'rev-parse', '--verify', '--quiet', `${since}:${path}`)) continue
    const name = JSON.stringify(path)
    if (
      await git(
        root,
        '--literal-pathspecs',
        'rev-list',
        '--max-count=1',
        '--full-history',
        'HEAD',
        `^${since}`,
        '--',
        path,
      )
    )
      sentences.push(
        `${name} is in a commit. Take it out of the history: \`git reset ${since}\`, then commit the rest again.`,
      )
    if (existsSync(join(root, path)) && !(await askGit(root, 'check-ignore', '--no-index', '--', path)))
      sentences.push(`${name} is no longer ignored. Put it back into .gitignore.`)
  }
  return sentences
}
