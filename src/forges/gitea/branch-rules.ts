import { z } from 'zod'
import type { Check } from '../../protocol/features/forges/forge.ts'
import type { MergeMethod } from '../rules.ts'
import { type GiteaApi, listOf } from './api.ts'

const Repo = z.object({
  default_branch: z.string(),
  archived: z.boolean(),
  permissions: z.object({ push: z.boolean() }),
  allow_merge_commits: z.boolean(),
  allow_squash_merge: z.boolean(),
  allow_rebase: z.boolean(),
})
const Branch = z.object({
  commit: z.object({ id: z.string() }),
  required_approvals: z.int(),
  enable_status_check: z.boolean(),
  status_check_contexts: listOf(z.string()),
  user_can_merge: z.boolean(),
})
const Statuses = z.object({
  statuses: listOf(
    z.object({ context: z.string(), status: z.string(), target_url: z.string(), description: z.string() }),
  ),
})

export const repoAt = (api: GiteaApi) => api.get('', Repo)
export const branchAt = (api: GiteaApi, name: string) =>
  api.get(`/branches/${name.split('/').map(encodeURIComponent).join('/')}`, Branch)

export async function mergeMethods(api: GiteaApi): Promise<MergeMethod[]> {
  const { allow_merge_commits: merge, allow_squash_merge: squash, allow_rebase: rebase } = await repoAt(api)
  return (['merge', 'squash', 'rebase'] as const).filter((method) => ({ merge, squash, rebase })[method])
}

/** Required checks are named by patterns, in which `*` stands for anything. */
export function requiredBy({ enable_status_check, status_check_contexts }: z.infer<typeof Branch>) {
  return (enable_status_check ? status_check_contexts : []).map((name) => {
    const pattern = new RegExp(`^${name.replace(/[^\w*]/g, '\\$&').replace(/\*+/g, '.*')}$`)
    return { name, fits: (check: string) => pattern.test(check) }
  })
}

/** The latest status of each context. */
export async function statusesOf(api: GiteaApi, sha: string): Promise<Check[]> {
  const checks: Check[] = []
  for (let page = 1; ; page++) {
    const { statuses } = await api.get(`/commits/${sha}/status?limit=50&page=${page}`, Statuses)
    for (const { context, status, target_url, description } of statuses) {
      const state = ['success', 'skipped'].includes(status) ? 'passed' : status === 'pending' ? 'pending' : 'failed'
      // Actions report a cancelled job as a failure, with these words.
      const standing = /^Has been cancell?ed$/.test(description)
        ? ({ state: 'pending', stalled: 'was cancelled' } as const)
        : ({ state } as const)
      checks.push({ name: context, ...standing, url: target_url || null, output: description || null })
    }
    // The server may cap a page at any size, and its total counts only that page.
    if (statuses.length === 0) return checks
  }
}
