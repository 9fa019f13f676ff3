import { z } from 'zod'
import type { Commit } from '../forge.ts'
import { unlessDeclined } from '../hosted/failures.ts'
import type { GitHubApi, Where } from './api.ts'

const Listed = z.object({
  sha: z.string(),
  commit: z.object({ message: z.string(), author: z.object({ name: z.string().optional() }).nullable() }),
})
type Listed = z.infer<typeof Listed>
const Branch = z.object({ commit: z.object({ sha: z.string() }) })
const Comparison = z.object({ total_commits: z.int(), commits: z.array(Listed) })

const PAGE = 100

export async function tipOf(api: GitHubApi, where: Where, branch: string): Promise<string> {
  return (await api.rest('GET /repos/{owner}/{repo}/branches/{branch}', { ...where, branch }, Branch)).commit.sha
}

export async function readCommits(
  api: GitHubApi,
  where: Where,
  branch: string,
  path: string | null,
  after: string | null,
) {
  const tip = await tipOf(api, where, branch)
  const added = after === null || after === tip ? [] : await between(api, where, after, tip)
  const wanted = path && added.length > 0 ? await touching(api, where, tip, path, added.length) : undefined
  return { tip, commits: added.filter(({ sha }) => wanted?.has(sha) ?? true).map(toCommit) }
}

/** By ancestry rather than by date, since a merge can bring in commits that are older than the last one seen. */
async function between(api: GitHubApi, where: Where, after: string, tip: string): Promise<Listed[]> {
  const commits: Listed[] = []
  for (let page = 1; ; page++) {
    const parameters = { ...where, basehead: `${after}...${tip}`, per_page: PAGE, page }
    const request = api.rest('GET /repos/{owner}/{repo}/compare/{basehead}', parameters, Comparison)
    const comparison = await unlessDeclined(request, 404)
    // The history was rewritten, and what we last saw is gone.
    if (!comparison) return []
    commits.push(...comparison.commits)
    if (commits.length >= comparison.total_commits || comparison.commits.length === 0) return commits
  }
}

/** The latest commits that touch a path: at least as many as were added, in whole pages. */
async function touching(api: GitHubApi, where: Where, sha: string, path: string, added: number): Promise<Set<string>> {
  const ids = new Set<string>()
  for await (const commit of api.each('GET /repos/{owner}/{repo}/commits', { ...where, sha, path }, Listed)) {
    if (ids.add(commit.sha).size >= Math.ceil(added / PAGE) * PAGE) break
  }
  return ids
}

function toCommit({ sha, commit }: Listed): Commit {
  return { id: sha, subject: commit.message.split('\n')[0] ?? '', author: commit.author?.name ?? 'unknown' }
}
