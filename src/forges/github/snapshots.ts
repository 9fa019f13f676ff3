import { z } from 'zod'
import { BullpenError } from '../../protocol/core/errors.ts'
import type { Ci } from '../../protocol/features/forges/forge.ts'
import type { Issue, Pull } from '../forge.ts'
import { requiredCi } from '../rules.ts'
import { jobsAndStatuses } from './actions.ts'
import type { GitHubApi, Where } from './api.ts'
import { requiredChecks } from './branch-rules.ts'
import { CHECKED_COMMIT, CheckedCommit, checksOf } from './checks.ts'
import { graphqlFailure, parsed } from './failures.ts'

/** Few enough that a query stays well within GitHub's time limit. */
const ITEMS_A_QUERY = 25

const COMMON = 'number title url state updatedAt labels(first: 100) { nodes { name } } comments { totalCount }'
const FIELDS = {
  issue: `fragment Fields on Issue { ${COMMON} body }`,
  pullRequest: `fragment Fields on PullRequest {
    ${COMMON} isDraft headRefName baseRefName headRefOid mergeable mergeCommit { oid } reviews { totalCount }
    closingIssuesReferences(first: 25) { nodes { number repository { nameWithOwner } } }
    commits(last: 1) { nodes { commit { ${CHECKED_COMMIT} } } }
  }`,
}

const nodes = <T extends z.ZodType>(node: T) => z.object({ nodes: z.array(node) })
const Total = z.object({ totalCount: z.int() })
const Common = z.object({
  number: z.int(),
  title: z.string(),
  url: z.string(),
  updatedAt: z.string(),
  labels: nodes(z.object({ name: z.string() })),
  comments: Total,
})
const IssueNode = Common.extend({ body: z.string(), state: z.enum(['OPEN', 'CLOSED']) })
const PullNode = Common.extend({
  state: z.enum(['OPEN', 'CLOSED', 'MERGED']),
  isDraft: z.boolean(),
  headRefName: z.string(),
  baseRefName: z.string(),
  headRefOid: z.string(),
  mergeable: z.string(),
  mergeCommit: z.object({ oid: z.string() }).nullable(),
  reviews: Total,
  closingIssuesReferences: nodes(
    z.object({ number: z.int(), repository: z.object({ nameWithOwner: z.string() }) }).nullable(),
  ),
})
const Checked = z.object({ commits: nodes(z.object({ commit: CheckedCommit })) })
const Batch = z.object({ repository: z.record(z.string(), z.unknown()).nullable() }).nullish()

export function readIssues(api: GitHubApi, where: Where, numbers: number[]): Promise<(Issue | BullpenError)[]> {
  return batched<Issue>(api, where, 'issue', numbers, async (data) => {
    const node = parsed(IssueNode, data)
    return { ...described(node, 0), body: node.body, state: node.state === 'OPEN' ? 'open' : 'closed' }
  })
}

export function readPulls(api: GitHubApi, where: Where, numbers: number[]): Promise<(Pull | BullpenError)[]> {
  const repo = `${where.owner}/${where.repo}`.toLowerCase()

  async function ciFor(node: z.infer<typeof PullNode>, data: unknown, mayReadChecks: boolean): Promise<Ci> {
    const { headRefOid: head, baseRefName: base } = node
    const commit = mayReadChecks ? parsed(Checked, data).commits.nodes[0]?.commit : undefined
    // Just after a push, the list of commits can still end with the one before.
    if (mayReadChecks && commit?.oid !== head) return { state: 'pending', checks: [] }
    const checks = await (commit ? checksOf(api, where, commit) : jobsAndStatuses(api, where, head))
    const names = node.state === 'OPEN' ? await requiredChecks(api, where, base) : []
    return requiredCi(
      checks,
      names.map((name) => ({ name, fits: (check) => check === name })),
      node.isDraft,
    )
  }

  return batched<Pull>(api, where, 'pullRequest', numbers, async (data, mayReadChecks) => {
    const node = parsed(PullNode, data)
    const linked = node.closingIssuesReferences.nodes
    return {
      ...described(node, node.reviews.totalCount),
      state: ({ OPEN: 'open', CLOSED: 'closed', MERGED: 'merged' } as const)[node.state],
      draft: node.isDraft,
      branch: node.headRefName,
      base: node.baseRefName,
      head: node.headRefOid,
      conflicts: node.mergeable === 'UNKNOWN' ? null : node.mergeable === 'CONFLICTING',
      ci: await ciFor(node, data, mayReadChecks),
      closes: linked.flatMap((issue) => (issue?.repository.nameWithOwner.toLowerCase() === repo ? issue.number : [])),
      mergeCommit: node.mergeCommit?.oid ?? null,
    }
  })
}

/** Many items for the price of one query. An error in one of them is that one's result. */
async function batched<T>(
  api: GitHubApi,
  where: Where,
  field: keyof typeof FIELDS,
  numbers: number[],
  read: (data: unknown, mayReadChecks: boolean) => Promise<T>,
): Promise<(T | BullpenError)[]> {
  const results: (T | BullpenError)[] = []
  for (let start = 0; start < numbers.length; start += ITEMS_A_QUERY) {
    const some = numbers.slice(start, start + ITEMS_A_QUERY)
    const items = some.map((number, at) => `n${at}: ${field}(number: ${Math.trunc(number)}) { ...Fields }`).join(' ')
    const query = `query ($owner: String!, $repo: String!) { repository(owner: $owner, name: $repo) { ${items} } }`
    const { data, errors } = await api.partly(`${query} ${FIELDS[field]}`, where)
    const repository = parsed(Batch, data)?.repository
    if (!repository) throw graphqlFailure(errors[0] ?? { message: 'nothing' })
    for (const at of some.keys()) {
      const own = errors.filter(({ path }) => path?.[1] === `n${at}`)
      const error = own.find(({ type, path }) => type !== 'FORBIDDEN' || path?.[2] !== 'commits')
      results.push(
        error ? graphqlFailure(error) : await read(repository[`n${at}`], own.length === 0).catch(BullpenError.from),
      )
    }
  }
  return results
}

function described({ number, title, url, labels, updatedAt, comments }: z.infer<typeof Common>, reviews: number) {
  const stamp = `${updatedAt} ${comments.totalCount} ${reviews}`
  return { number, title, url, labels: labels.nodes.map(({ name }) => name), stamp }
}
