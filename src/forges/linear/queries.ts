// What is asked of Linear, beside the shape of each answer.
import { z } from 'zod'

const nodes = <T>(node: z.ZodType<T>) => z.object({ nodes: z.array(node) }).transform((list) => list.nodes)
export const pageOf = <T>(node: z.ZodType<T>) =>
  z.object({ nodes: z.array(node), pageInfo: z.object({ hasNextPage: z.boolean(), endCursor: z.string().nullish() }) })
const PAGE = 'pageInfo { hasNextPage endCursor }'

const Person = z.object({ displayName: z.string(), guest: z.boolean(), app: z.boolean() }).nullish()
const PERSON = '{ displayName guest app }'
const State = z.object({ type: z.string() })
const Named = z.object({ id: z.string(), name: z.string() })

export const Teams = z.object({
  teams: nodes(
    z.object({
      id: z.string(),
      states: nodes(z.object({ id: z.string(), type: z.string(), position: z.number() })),
      activeCycle: z.object({ id: z.string() }).nullish(),
    }),
  ),
})
export const TEAM = `query ($key: String!) { teams(first: 1, filter: { key: { eq: $key } }) { nodes {
  id states(first: 100) { nodes { id type position } } activeCycle { id } } } }`

export const Group = Named.extend({ name: z.string().nullish(), number: z.number().optional() })
export const groups = (kind: 'projects' | 'cycles') => `query ($id: String!, $after: String) { team(id: $id) {
  found: ${kind}(first: 100, after: $after) { nodes { id name ${kind === 'cycles' ? 'number' : ''} } ${PAGE} } } }`

export const LinearIssue = z.object({
  id: z.string(),
  number: z.number(),
  title: z.string(),
  description: z.string().nullish(),
  url: z.string(),
  updatedAt: z.string(),
  sortOrder: z.number(),
  state: State,
  creator: Person,
  externalUserCreator: z.object({ id: z.string() }).nullish(),
  integrationSourceType: z.string().nullish(),
  labels: nodes(z.object({ name: z.string() })),
  comments: nodes(z.object({ id: z.string() })),
  inverseRelations: nodes(
    z.object({ type: z.string(), issue: z.object({ identifier: z.string(), number: z.number(), state: State }) }),
  ),
})
/** Linear multiplies the sizes of nested lists, and refuses a query of more than 10,000 points. */
export const ISSUES = `query ($filter: IssueFilter, $after: String) { found: issues(first: 25, after: $after, filter: $filter, includeArchived: true) {
  nodes { id number title description url updatedAt sortOrder state { type } creator ${PERSON} externalUserCreator { id } integrationSourceType
    labels(first: 20) { nodes { name } } comments(first: 1) { nodes { id } }
    inverseRelations(first: 50) { nodes { type issue { identifier number state { type } } } } } ${PAGE} } }`

export const Latest = z.object({ issues: nodes(z.object({ number: z.number() })) })
export const LATEST =
  'query ($filter: IssueFilter) { issues(first: 10, filter: $filter, includeArchived: true) { nodes { number } } }'

export const LinearComment = z.object({
  id: z.string(),
  body: z.string(),
  url: z.string(),
  createdAt: z.string(),
  user: Person,
  externalUser: z.object({ displayName: z.string() }).nullish(),
})
export const COMMENTS = `query ($filter: CommentFilter, $after: String) { found: comments(first: 100, after: $after, filter: $filter) {
  nodes { id body url createdAt user ${PERSON} externalUser { displayName } } ${PAGE} } }`

export const Succeeded = z.object({ done: z.object({ success: z.literal(true) }) })
export const COMMENT = 'mutation ($input: CommentCreateInput!) { done: commentCreate(input: $input) { success } }'
export const CREATE = 'mutation ($input: IssueCreateInput!) { done: issueCreate(input: $input) { success } }'
export const UPDATE =
  'mutation ($id: String!, $input: IssueUpdateInput!) { done: issueUpdate(id: $id, input: $input) { success } }'

export type LinearIssue = z.infer<typeof LinearIssue>
export type Person = z.infer<typeof Person>
