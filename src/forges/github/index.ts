import { z } from 'zod'
import { BullpenError } from '../../protocol/core/errors.ts'
import type { Settings } from '../../protocol/settings.ts'
import type { Forge } from '../forge.ts'
import type { Repository } from '../git.ts'
import { findClone } from '../remotes.ts'
import type { GitHubApi } from './api.ts'
import { readCommits } from './commits.ts'
import { closeIssue, fileIssue, readMilestone, readOpened } from './issues.ts'
import { GitHubPulls, type PullSettings } from './pulls.ts'
import { postComment, postVerdict, readRemarks } from './remarks.ts'
import { readIssues } from './snapshots.ts'
import { fetchBranch, pushCommit } from './transfer.ts'

export { GitHubApi } from './api.ts'

export interface GitHubOptions {
  api: GitHubApi
  /** OWNER/NAME. */
  repo: string
  /** The project's directory: the clone, or the directory that holds it. */
  project: Repository
  settings: PullSettings & Pick<Settings, 'remote' | 'baseBranch'>
}

export function gitHubForge({ api, repo, project, settings }: GitHubOptions): Forge {
  const [owner = '', name = ''] = repo.split('/')
  const where = { owner, repo: name }
  const { remote } = settings
  const pulls = new GitHubPulls(api, where, settings)

  const clone = async () => {
    const found = await findClone(project, remote, repo)
    if (found) return found
    const message = `Neither ${project.root} nor a directory in it has ${repo} as its remote "${remote}".`
    throw new BullpenError('invalid_settings', message, 'Clone it there, or change `repo` or `remote`.')
  }
  const defaultBranch = async () =>
    (await api.rest('GET /repos/{owner}/{repo}', where, z.object({ default_branch: z.string() }))).default_branch

  return {
    kind: 'github',
    repo,
    checkout: async () => (await clone()).root,
    baseBranch: async () => settings.baseBranch ?? defaultBranch(),
    fetch: async (branch) => fetchBranch(api, await clone(), remote, branch),
    push: async (branch, commit, replacing) => pushCommit(api, await clone(), remote, { branch, commit, replacing }),

    milestone: (title) => readMilestone(api, where, title),
    issues: (numbers) => readIssues(api, where, numbers),
    fileIssue: (issue) => fileIssue(api, where, issue),
    closeIssue: (number) => closeIssue(api, where, number),

    pulls: (numbers) => pulls.get(numbers),
    findPull: (branch) => pulls.find(branch),
    openPull: (pull) => pulls.open(pull),
    markReady: (number) => pulls.markReady(number),
    merge: (number, request) => pulls.merge(number, request),

    remarks: (item) => readRemarks(api, where, item),
    comment: (item, note) => postComment(api, where, item, note),
    verdict: (number, verdict) => postVerdict(api, where, number, verdict),

    opened: (kind, after) => readOpened(api, where, kind, after),
    commits: (branch, path, after) => readCommits(api, where, branch, path, after),
  }
}
