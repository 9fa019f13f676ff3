import { z } from 'zod'
import type { MergeRequest, Refusal } from '../forge.ts'
import { refusal } from '../rules.ts'
import type { GitHubApi, Where } from './api.ts'
import { graphqlFailure, parsed } from './failures.ts'

const STANDING = `query ($owner: String!, $repo: String!, $number: Int!) {
  repository(owner: $owner, name: $repo) { pullRequest(number: $number) {
    id state isMergeQueueEnabled isInMergeQueue
    timelineItems(last: 1, itemTypes: [REMOVED_FROM_MERGE_QUEUE_EVENT]) { nodes { ... on RemovedFromMergeQueueEvent { reason } } }
  } }
}`
const ENQUEUE = `mutation ($id: ID!, $head: GitObjectID!) {
  enqueuePullRequest(input: { pullRequestId: $id, expectedHeadOid: $head }) { clientMutationId }
}`
const DEQUEUE = 'mutation ($id: ID!) { dequeuePullRequest(input: { id: $id }) { clientMutationId } }'

const Standing = z.object({
  id: z.string(),
  state: z.string(),
  isMergeQueueEnabled: z.boolean(),
  isInMergeQueue: z.boolean(),
  timelineItems: z.object({ nodes: z.array(z.object({ reason: z.string().nullable() })) }),
})
const Answer = z.object({ repository: z.object({ pullRequest: Standing }) })

export type Standing = z.infer<typeof Standing>

/** Null if its base has no merge queue, or if the server is too old to know of them. */
export async function queueOf(api: GitHubApi, where: Where, number: number): Promise<Standing | null> {
  const { data, errors } = await api.partly(STANDING, { ...where, number })
  if (errors.some(({ message }) => /MergeQueue.*doesn't exist/.test(message))) return null
  if (errors[0]) throw graphqlFailure(errors[0])
  const standing = parsed(Answer, data).repository.pullRequest
  return standing.isMergeQueueEnabled ? standing : null
}

/** How one that has been put into the queue stands. Null if it has not been. */
export function inQueue(standing: Standing, number: number, { wasQueued }: MergeRequest): Refusal | null {
  // One that the queue has just merged is found so at the next try.
  if (standing.isInMergeQueue || standing.state === 'MERGED') return queued(number)
  const reason = standing.timelineItems.nodes[0]?.reason ?? 'it gave no reason'
  return wasQueued ? refusal('dequeued', `The merge queue gave pull request ${number} back: ${reason}`) : null
}

export async function enqueue(api: GitHubApi, { id }: Standing, number: number, head: string): Promise<Refusal> {
  const [error] = (await api.partly(ENQUEUE, { id, head })).errors
  if (error && !['UNPROCESSABLE', 'FORBIDDEN'].includes(error.type ?? '')) throw graphqlFailure(error)
  return error
    ? refusal('protected', `The merge queue will not take pull request ${number}: ${error.message}`)
    : queued(number)
}

export async function dequeue(api: GitHubApi, where: Where, number: number): Promise<void> {
  const standing = await queueOf(api, where, number)
  if (standing?.isInMergeQueue) await api.graphql(DEQUEUE, { id: standing.id }, z.unknown())
}

const queued = (number: number) => refusal('queued', `Pull request ${number} is in the merge queue.`)
