import { existsSync } from 'node:fs'
import { join } from 'node:path'
import { z } from 'zod'
import { kept } from '../../lib/maps.ts'
import type { Settings } from '../../protocol/settings.ts'
import type { Forge } from '../forge.ts'
import type { Repository } from '../git.ts'
import { assertNotIgnored, HostedClone, repoOf } from '../hosted/clone.ts'
import { withOthers } from '../hosted/milestones.ts'
import { preflightOf } from '../hosted/preflight.ts'
import type { ForgeMachine, OpenForge } from '../kind.ts'
import { ciOf, mergeMethodAmong } from '../rules.ts'
import { jobsAndStatuses, withFailure } from './actions.ts'
import { GitHubApi, type Where } from './api.ts'
import { mayPush, mergeMethods, rulesOf } from './branch-rules.ts'
import { readCommits } from './commits.ts'
import { closeIssue, fileIssue, readIssue, readLabelled, readMilestone, readOpened } from './issues.ts'
import { dequeue } from './merge-queue.ts'
import { GitHubPulls, type PullSettings } from './pulls.ts'
import { postComment, postVerdict, readRemarks } from './remarks.ts'
import { readIssues } from './snapshots.ts'
import { webOrigin } from './token.ts'

type OwnSettings = PullSettings & Pick<Settings, 'remote' | 'baseBranch'>

const NO_WORKFLOW_SCOPE =
  'The token cannot push a change to a workflow file. If an issue needs that, run `gh auth refresh --scopes workflow`.'

/** Forges on one API share it, and with it its rate limits and its cache. */
export function gitHubForges({ settings: ofMachine, env, now }: ForgeMachine): OpenForge {
  const apis = new Map<string, GitHubApi>()
  const forges = new Map<string, Forge>()
  return ({ repository, settings, warnings }) => {
    assertNotIgnored('github_api_url', warnings)
    const { root } = repository
    const { githubApiUrl, remote, baseBranch, approvers, mergeMethod, ciGraceSeconds } = settings
    const repo = repoOf(settings, repository)
    const api = kept(apis, githubApiUrl, () => new GitHubApi({ settings: { ...ofMachine, githubApiUrl }, env, now }))
    const own = { remote, baseBranch, approvers, mergeMethod, ciGraceSeconds }
    return kept(forges, JSON.stringify([githubApiUrl, root, repo, own]), () => gitHubForge(api, repo, repository, own))
  }
}

function whereOf(name: string): Where {
  const [owner = '', repo = ''] = name.split('/')
  return { owner, repo }
}

function gitHubForge(api: GitHubApi, repo: string, project: Repository, settings: OwnSettings): Forge {
  const where = whereOf(repo)
  const clone = new HostedClone(project, repo, settings.remote, {
    origin: webOrigin(api.url),
    token: () => api.token(),
  })
  const pulls = new GitHubPulls(api, where, settings, async () => whereOf(await clone.pushesTo()))
  const issues = (numbers: number[]) => readIssues(api, where, numbers)
  const defaultBranch = async () =>
    (await api.rest('GET /repos/{owner}/{repo}', where, z.object({ default_branch: z.string() }))).default_branch

  async function preflight(base: string): Promise<string[]> {
    const [rules, pushesTo] = [await rulesOf(api, where, base), await clone.pushesTo()]
    const has = (type: string) => rules.some((rule) => rule.type === type)
    if (!has('merge_queue')) mergeMethodAmong(await mergeMethods(api, where, rules), settings.mergeMethod, base)
    const terms = {
      ...{ pushesTo, mayPush: await mayPush(api, whereOf(pushesTo)), mayMerge: await mayPush(api, where) },
      needsSignatures: has('required_signatures'),
      approvals: Math.max(0, ...rules.map(({ parameters }) => parameters?.required_approving_review_count ?? 0)),
    }
    const { repository } = await clone.find()
    const warnings = await preflightOf(terms, base, repository.root)
    const hasWorkflows = existsSync(join(repository.root, '.github/workflows'))
    return hasWorkflows && api.scopes?.includes('workflow') === false ? [...warnings, NO_WORKFLOW_SCOPE] : warnings
  }

  return {
    kind: 'github',
    repo,
    backlog: null,
    ...clone.methods(async () => settings.baseBranch ?? defaultBranch()),
    preflight,

    milestone: async (title) => withOthers(await readMilestone(api, where, title), issues),
    issue: async (number) => withOthers([await readIssue(api, where, number)], issues),
    issues,
    labelled: (label, since) => readLabelled(api, where, label, since),
    async ciOfBranch(branch) {
      const Branch = z.object({ commit: z.object({ sha: z.string() }) })
      const { sha: head } = (
        await api.rest('GET /repos/{owner}/{repo}/branches/{branch}', { ...where, branch }, Branch)
      ).commit
      return { head, ci: ciOf(await jobsAndStatuses(api, where, head)) }
    },
    fileIssue: (issue) => fileIssue(api, where, issue),
    closeIssue: (number) => closeIssue(api, where, number),

    pulls: (numbers) => pulls.get(numbers),
    findPull: (branch) => pulls.find(branch),
    openPull: (pull) => pulls.open(pull),
    markReady: (number) => pulls.markReady(number),
    explain: (failed) => Promise.all(failed.map((check) => withFailure(api, where, check))),
    unqueue: (number) => dequeue(api, where, number),
    merge: (number, request) => pulls.merge(number, request),

    remarks: (item) => readRemarks(api, where, item),
    comment: (item, note) => postComment(api, where, item, note),
    verdict: (number, verdict) => postVerdict(api, where, number, verdict),

    opened: (kind, after) => readOpened(api, where, kind, after),
    commits: (branch, path, after) => readCommits(api, where, branch, path, after),
  }
}
