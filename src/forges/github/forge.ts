import { z } from 'zod'
import { kept } from '../../lib/maps.ts'
import { BullpenError } from '../../protocol/core/errors.ts'
import type { Settings } from '../../protocol/settings.ts'
import type { Forge, MilestoneIssues, PlannedIssue } from '../forge.ts'
import type { Repository } from '../git.ts'
import type { ForgeMachine, OpenForge } from '../kind.ts'
import { findClone } from '../remotes.ts'
import { GitHubApi } from './api.ts'
import { readCommits } from './commits.ts'
import { closeIssue, fileIssue, readIssue, readMilestone, readOpened } from './issues.ts'
import { GitHubPulls, type PullSettings } from './pulls.ts'
import { postComment, postVerdict, readRemarks } from './remarks.ts'
import { readIssues } from './snapshots.ts'
import { fetchBranch, pushCommit } from './transfer.ts'

type OwnSettings = PullSettings & Pick<Settings, 'remote' | 'baseBranch'>

/** Forges on one API share it, and with it its rate limits and its cache. */
export function gitHubForges({ settings: ofMachine, env, now }: ForgeMachine): OpenForge {
  const apis = new Map<string, GitHubApi>()
  const forges = new Map<string, Forge>()
  return ({ repository, settings, warnings }) => {
    // Falling back would send a token that is meant for another server to github.com.
    const ignored = warnings.find((warning) => warning.includes('github_api_url'))
    if (ignored) throw new BullpenError('invalid_settings', ignored)
    const { root } = repository
    const { repo, githubApiUrl, remote, baseBranch, approvers, mergeMethod, ciGraceSeconds } = settings
    if (!repo) {
      const hint = settings.multiRepo ? 'Name one, as OWNER/NAME.' : 'Set `repo`, or run `bullpen init` there.'
      throw new BullpenError('invalid_settings', `The project at ${root} does not say which repository is meant.`, hint)
    }
    const api = kept(apis, githubApiUrl, () => new GitHubApi({ settings: { ...ofMachine, githubApiUrl }, env, now }))
    const own = { remote, baseBranch, approvers, mergeMethod, ciGraceSeconds }
    return kept(forges, JSON.stringify([githubApiUrl, root, repo, own]), () => gitHubForge(api, repo, repository, own))
  }
}

function gitHubForge(api: GitHubApi, repo: string, project: Repository, settings: OwnSettings): Forge {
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

  async function withOthers(issues: PlannedIssue[]): Promise<MilestoneIssues> {
    const needed = new Set(issues.flatMap(({ state, dependsOn }) => (state === 'open' ? dependsOn : [])))
    const outside = [...needed].filter((one) => !issues.some(({ number }) => number === one))
    const read = outside.length > 0 ? await readIssues(api, where, outside) : []
    return { issues, others: read.flatMap((one) => (one instanceof Error ? [] : one)), leftOut: [] }
  }

  return {
    kind: 'github',
    repo,
    backlog: null,
    checkout: async () => (await clone()).root,
    baseBranch: async () => settings.baseBranch ?? defaultBranch(),
    fetch: async (branch) => fetchBranch(api, await clone(), remote, branch),
    push: async (branch, commit, replacing) => pushCommit(api, await clone(), remote, { branch, commit, replacing }),

    milestone: async (title) => withOthers(await readMilestone(api, where, title)),
    issue: async (number) => withOthers([await readIssue(api, where, number)]),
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
