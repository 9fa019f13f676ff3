import { z } from 'zod'
import { clip } from '../../lib/text.ts'
import type { Check } from '../../protocol/features/forges/forge.ts'
import { standingOfRun, stateOfStatus } from './actions.ts'
import type { GitHubApi, Where } from './api.ts'

const OUTPUT_CHARACTERS = 2000
const CONTEXTS = `pageInfo { hasNextPage endCursor } nodes {
  ... on CheckRun { databaseId name status conclusion detailsUrl title summary startedAt checkSuite { app { slug } workflowRun { event workflow { name } } } }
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
  databaseId: z.number().nullable(),
  summary: maybe,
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
  if ('context' in context)
    return {
      name: context.context,
      state: stateOfStatus(context.state),
      url: context.targetUrl,
      output: context.description,
    }
  const { name, databaseId, status, conclusion, detailsUrl, title, summary } = context
  const output = clip([title, summary].filter(Boolean).join('\n'), OUTPUT_CHARACTERS) || null
  return {
    name,
    ...(databaseId && { id: `${databaseId}` }),
    ...standingOfRun(status, conclusion),
    url: detailsUrl,
    output,
  }
}
