import { z } from 'zod'
import { kept } from '../../lib/maps.ts'
import { BullpenError } from '../../protocol/core/errors.ts'
import type { Settings } from '../../protocol/settings.ts'
import type { Forge } from '../forge.ts'
import type { Repository } from '../git.ts'
import { assertNotIgnored, HostedClone, repoOf } from '../hosted/clone.ts'
import { unlessDeclined } from '../hosted/failures.ts'
import { Grace } from '../hosted/grace.ts'
import { withOthers } from '../hosted/milestones.ts'
import { preflightOf } from '../hosted/preflight.ts'
import type { ForgeMachine, OpenForge } from '../kind.ts'
import { commitsSince } from '../log.ts'
import { ciOf, mergeMethodAmong } from '../rules.ts'
import { eachOf, GiteaApi, listOf } from './api.ts'
import { branchAt, mergeMethods, repoAt, statusesOf } from './branch-rules.ts'
import { closeIssue, fileIssue, getIssue, inMilestone, planned, readLabelled, readOpened, toIssue } from './issues.ts'
import { GiteaPulls } from './pulls.ts'
import { postComment, postVerdict, readRemarks } from './remarks.ts'

type OwnSettings = Pick<Settings, 'remote' | 'baseBranch' | 'approvers' | 'mergeMethod' | 'ciGraceSeconds'> & {
  url: string
  repo: string
}

const Protection = z.object({ rule_name: z.string(), require_signed_commits: z.boolean() })

export function giteaForges(machine: ForgeMachine): OpenForge {
  const forges = new Map<string, Forge>()
  return ({ repository, settings, warnings }) => {
    assertNotIgnored('gitea_url', warnings)
    const { giteaUrl: url, remote, baseBranch, approvers, mergeMethod, ciGraceSeconds } = settings
    if (!url)
      throw new BullpenError(
        'invalid_settings',
        `The project at ${repository.root} does not say where its forge is.`,
        'Set `gitea_url`.',
      )
    const own = { url, repo: repoOf(settings, repository), remote, baseBranch, approvers, mergeMethod, ciGraceSeconds }
    return kept(forges, JSON.stringify([repository.root, own]), () => giteaForge(machine, repository, own))
  }
}

function giteaForge(machine: ForgeMachine, project: Repository, settings: OwnSettings): Forge {
  const { url, repo } = settings
  const api = new GiteaApi(url, repo, machine)
  const clone = new HostedClone(project, repo, settings.remote, {
    origin: new URL(url).origin,
    token: () => api.token(),
  })
  const git = clone.methods(async () => settings.baseBranch ?? (await repoAt(api)).default_branch)
  const pulls = new GiteaPulls({
    api,
    clone,
    settings,
    fetch: git.fetch,
    grace: new Grace(settings.ciGraceSeconds, machine.now),
  })
  const issues = (numbers: number[]) => eachOf(numbers, async (number) => toIssue(await getIssue(api, number)))

  async function preflight(base: string): Promise<string[]> {
    await api.viewer()
    mergeMethodAmong(await mergeMethods(api), settings.mergeMethod, base)
    const [branch, pushesTo] = [await branchAt(api, base), await clone.pushesTo()]
    const { archived, permissions } = await repoAt(api.of(pushesTo))
    // Only an administrator may read these.
    const protections = await unlessDeclined(api.get('/branch_protections', listOf(Protection)), 403, 404)
    const terms = {
      ...{
        pushesTo,
        mayPush: permissions.push && !archived,
        mayMerge: branch.user_can_merge,
        approvals: branch.required_approvals,
      },
      needsSignatures: protections?.some((rule) => rule.rule_name === base && rule.require_signed_commits) ?? false,
    }
    return preflightOf(terms, base, await git.checkout())
  }

  return {
    kind: 'gitea',
    repo,
    backlog: null,
    ...git,
    preflight,

    milestone: async (name) => withOthers(await planned(api, await inMilestone(api, name)), issues),
    issue: async (number) => withOthers(await planned(api, [await getIssue(api, number)]), issues),
    issues,
    fileIssue: (issue) => fileIssue(api, issue),
    closeIssue: (number) => closeIssue(api, number),

    pulls: (numbers) => eachOf(numbers, (number) => pulls.get(number)),
    findPull: (branch) => pulls.find(branch),
    openPull: (pull) => pulls.open(pull),
    markReady: (number) => pulls.markReady(number),
    merge: (number, request) => pulls.merge(number, request),

    remarks: (item) => readRemarks(api, item),
    comment: (item, note) => postComment(api, item, note),
    verdict: (number, verdict) => postVerdict(api, number, verdict),

    labelled: (label, since) => readLabelled(api, label, since),
    async ciOfBranch(branch) {
      const { id: head } = (await branchAt(api, branch)).commit
      return { head, ci: ciOf(await statusesOf(api, head)) }
    },
    opened: (kind, after) => readOpened(api, kind, after),
    commits: async (branch, path, after) =>
      commitsSince((await clone.find()).repository, await git.fetch(branch), path, after),
  }
}
