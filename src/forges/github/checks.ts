import { z } from 'zod'
import type { Check } from '../../protocol/features/forges/forge.ts'
import type { GitHubApi, Where } from './api.ts'

const CONTEXTS = `pageInfo { hasNextPage endCursor } nodes {
  ... on CheckRun { name status conclusion detailsUrl title startedAt checkSuite { app { slug } workflowRun { event workflow { name } } } }
  ... on StatusContext { context state targetUrl description }
}`
const MORE = `query ($owner: String!, $repo: String!, $oid: GitObjectID!, $after: String!) {
  repository(owner: $owner, name: $repo) {
    object(oid: $oid) { ... on Commit { statusCheckRollup { contexts(first: 100, after: $after) { ${CONTEXTS} } } } }
  }
}`

/** The fields that `CheckedCommit` reads. */
export const CHECKED_COMMIT = `oid statusCheckRollup { contexts(first: 100) { ${CONTEXTS} } }`

const maybe = z.string().nullable()
const CheckRun = z.object({
  name: z.string(),
  status: z.string(),
  conclusion: maybe,
  detailsUrl: maybe,
  title: maybe,
  startedAt: maybe,
  checkSuite: z.object({
    app: z.object({ slug: z.string() }).nullable(),
    workflowRun: z.object({ event: z.string(), workflow: z.object({ name: z.string() }) }).nullable(),
  }),
})
const Context = z.union([
  CheckRun,
  z.object({ context: z.string(), state: z.string(), targetUrl: maybe, description: maybe }),
])
type Context = z.infer<typeof Context>
const Rollup = z.object({
  contexts: z.object({ nodes: z.array(Context), pageInfo: z.object({ hasNextPage: z.boolean(), endCursor: maybe }) }),
})
const More = z.object({ repository: z.object({ object: z.object({ statusCheckRollup: Rollup }) }) })

export const CheckedCommit = z.object({ oid: z.string(), statusCheckRollup: Rollup.nullable() })

/** A commit's check runs and statuses. */
export async function checksOf(api: GitHubApi, where: Where, commit: z.infer<typeof CheckedCommit>): Promise<Check[]> {
  let page = commit.statusCheckRollup?.contexts
  const contexts = [...(page?.nodes ?? [])]
  while (page?.pageInfo.hasNextPage) {
    const variables = { ...where, oid: commit.oid, after: page.pageInfo.endCursor }
    page = (await api.graphql(MORE, variables, More)).repository.object.statusCheckRollup.contexts
    contexts.push(...page.nodes)
  }
  // A run that was cancelled or run again stays in the list, next to the one that took its place.
  const inOrder = contexts.toSorted((a, b) => startOf(a) - startOf(b))
  return [...new Map(inOrder.map((context) => [identityOf(context), toCheck(context)])).values()]
}

function startOf(context: Context): number {
  return 'name' in context && context.startedAt ? Date.parse(context.startedAt) : Number.MAX_SAFE_INTEGER
}

function identityOf(context: Context): string {
  return JSON.stringify('context' in context ? context.context : [context.name, context.checkSuite])
}

function toCheck(context: Context): Check {
  if ('context' in context) {
    const state = context.state === 'SUCCESS' ? 'passed' : /PENDING|EXPECTED/.test(context.state) ? 'pending' : 'failed'
    return { name: context.context, state, url: context.targetUrl, output: context.description }
  }
  const passed = ['SUCCESS', 'NEUTRAL', 'SKIPPED'].includes(context.conclusion ?? '')
  const state = context.status !== 'COMPLETED' ? 'pending' : passed ? 'passed' : 'failed'
  return { name: context.name, state, url: context.detailsUrl, output: context.title }
}
