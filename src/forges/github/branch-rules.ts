import { z } from 'zod'
import { kept } from '../../lib/maps.ts'
import { unlessDeclined } from '../hosted/failures.ts'
import type { MergeMethod } from '../rules.ts'
import type { GitHubApi, Where } from './api.ts'

/** Of branch protection, only the required checks can be read without an administrator's rights. */
const Branch = z.object({
  protection: z
    .object({
      required_status_checks: z
        .object({ enforcement_level: z.string().optional(), contexts: z.array(z.string()) })
        .optional(),
    })
    .optional(),
})
const Rule = z.object({
  type: z.string(),
  parameters: z
    .object({
      required_status_checks: z.array(z.object({ context: z.string() })).optional(),
      required_approving_review_count: z.int().optional(),
      allowed_merge_methods: z.array(z.string()).optional(),
    })
    .optional(),
})
const Repo = z.object({
  archived: z.boolean().optional(),
  permissions: z.object({ push: z.boolean() }).optional(),
  allow_merge_commit: z.boolean().default(true),
  allow_squash_merge: z.boolean().default(true),
  allow_rebase_merge: z.boolean().default(true),
})

type Rule = z.infer<typeof Rule>

/** A plan that has no rulesets answers 403, and an older Enterprise server 404. */
export async function rulesOf(api: GitHubApi, where: Where, branch: string): Promise<Rule[]> {
  const request = api.all('GET /repos/{owner}/{repo}/rules/branches/{branch}', { ...where, branch }, Rule)
  return (await unlessDeclined(request, 403, 404)) ?? []
}

const KEPT_MS = 600_000
const known = new WeakMap<GitHubApi, Map<string, { names: string[]; untilMs: number }>>()

/** Kept for a while, since every poll needs them. GitHub is asked afresh about the branch's rules before a merge. */
export async function requiredChecks(api: GitHubApi, where: Where, branch: string): Promise<string[]> {
  const [ofApi, key] = [kept(known, api, () => new Map()), JSON.stringify([where, branch])]
  const earlier = ofApi.get(key)
  if (earlier && earlier.untilMs > api.now()) return earlier.names
  const names = await readRequired(api, where, branch)
  ofApi.set(key, { names, untilMs: api.now() + KEPT_MS })
  return names
}

async function readRequired(api: GitHubApi, where: Where, branch: string): Promise<string[]> {
  const request = api.rest('GET /repos/{owner}/{repo}/branches/{branch}', { ...where, branch }, Branch)
  const classic = (await unlessDeclined(request, 404))?.protection?.required_status_checks
  const ruled = (await rulesOf(api, where, branch)).flatMap(
    ({ parameters }) => parameters?.required_status_checks ?? [],
  )
  const protectedBy = classic?.enforcement_level === 'off' ? [] : (classic?.contexts ?? [])
  return [...new Set([...protectedBy, ...ruled.map(({ context }) => context)])]
}

/** An app's token is told of no permissions, and is taken to have them. */
export async function mayPush(api: GitHubApi, where: Where): Promise<boolean> {
  const { archived, permissions } = await api.rest('GET /repos/{owner}/{repo}', where, Repo)
  const isScoped = api.scopes?.some((scope) => scope === 'repo' || scope === 'public_repo') ?? true
  return !archived && isScoped && (permissions?.push ?? true)
}

export async function mergeMethods(api: GitHubApi, where: Where, rules: Rule[]): Promise<MergeMethod[]> {
  const repo = await api.rest('GET /repos/{owner}/{repo}', where, Repo)
  const isLinear = rules.some(({ type }) => type === 'required_linear_history')
  const allowed = {
    merge: repo.allow_merge_commit && !isLinear,
    squash: repo.allow_squash_merge,
    // GitHub cannot sign the commits that it rebases.
    rebase: repo.allow_rebase_merge && !rules.some(({ type }) => type === 'required_signatures'),
  }
  const isRuledIn = (method: string) =>
    rules.every(({ parameters }) => parameters?.allowed_merge_methods?.includes(method) ?? true)
  return (['merge', 'squash', 'rebase'] as const).filter((method) => allowed[method] && isRuledIn(method))
}
