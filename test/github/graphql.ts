import { readFileSync } from 'node:fs'
import { buildClientSchema, execute, GraphQLError, getNamedType, parse, validate } from 'graphql'
import { BOT, type HostedRepository } from './repository.ts'

// Queries are validated against GitHub's schema and then run on it, which holds the answers to it as well.

const introspection = JSON.parse(
  readFileSync(new URL('node_modules/@octokit/graphql-schema/schema.json', import.meta.url), 'utf8'),
)
const schema = buildClientSchema(introspection.data ?? introspection, { assumeValid: true })

const missing = (message: string) => new GraphQLError(message, { extensions: { type: 'NOT_FOUND' } })

function connection(all: unknown[]) {
  return ({ first, last, after = 0 }) => {
    const start = last ? Math.max(0, all.length - last) : Number(after)
    const end = start + (first ?? last ?? 0)
    const pageInfo = { hasNextPage: end < all.length, endCursor: `${end}` }
    return { totalCount: all.length, nodes: all.slice(start, end), pageInfo }
  }
}

function check({ id, name, state, startedAt }) {
  const url = `http://127.0.0.1/ci/${name}`
  if (name.includes('/'))
    return { __typename: 'StatusContext', context: name, state: state.toUpperCase(), targetUrl: url }
  const outcome =
    state === 'pending' ? { status: 'IN_PROGRESS' } : { status: 'COMPLETED', conclusion: state.toUpperCase() }
  const checkSuite = { workflowRun: { event: 'pull_request', workflow: { name: 'CI' } } }
  return { __typename: 'CheckRun', databaseId: id, name, ...outcome, detailsUrl: url, startedAt, checkSuite }
}

function commit(repo: HostedRepository, oid: string) {
  const checks = repo.checks.get(oid)
  const hidden = () =>
    new GraphQLError('Resource not accessible by personal access token', { extensions: { type: 'FORBIDDEN' } })
  const nodes = checks?.map((one) => (repo.hidesChecks && !one.name.includes('/') ? hidden() : check(one)))
  return { __typename: 'Commit', oid, statusCheckRollup: nodes && { contexts: connection(nodes) } }
}

function issue(repo: HostedRepository, item) {
  return {
    ...item,
    state: item.state.toUpperCase(),
    url: `http://127.0.0.1/${repo.name}/issues/${item.number}`,
    labels: connection(item.labels.map((name) => ({ name }))),
    comments: connection(item.comments),
    repository: { nameWithOwner: repo.name },
  }
}

function pullRequest(repo: HostedRepository, item) {
  const isKnown = !repo.computing && item.state === 'open'
  return {
    ...issue(repo, item),
    ...{
      isDraft: item.draft,
      headRefName: item.branch.replace(/.*:/, ''),
      baseRefName: item.base,
      headRefOid: item.head,
    },
    mergeable: () => (isKnown ? (repo.mergedTree(item) ? 'MERGEABLE' : 'CONFLICTING') : 'UNKNOWN'),
    mergeCommit: item.mergeCommit && { oid: item.mergeCommit },
    ...{
      id: `${repo.name}#${item.number}`,
      isMergeQueueEnabled: repo.hasQueue,
      isInMergeQueue: item.isQueued === true,
    },
    timelineItems: connection(
      item.removedFor ? [{ __typename: 'RemovedFromMergeQueueEvent', reason: item.removedFor }] : [],
    ),
    reviews: connection(item.reviews),
    reviewDecision: () => repo.reviewDecision(item),
    closingIssuesReferences: connection(repo.closedBy(item).map((closed) => issue(repo, closed))),
    commits: connection([{ commit: commit(repo, item.head) }]),
  }
}

function rootOf(find: (name: string) => HostedRepository | undefined) {
  const item = (repo: HostedRepository, number: number, kind) => {
    try {
      return repo.item(number, kind)
    } catch {
      throw missing(
        `Could not resolve to ${kind === 'pr' ? 'a PullRequest' : 'an Issue'} with the number of ${number}.`,
      )
    }
  }
  return {
    viewer: { login: BOT },
    repository({ owner, name }) {
      const repo = find(`${owner}/${name}`)
      if (!repo) throw missing(`Could not resolve to a Repository with the name '${owner}/${name}'.`)
      return {
        issue: ({ number }) => issue(repo, item(repo, number, 'issue')),
        pullRequest: ({ number }) => pullRequest(repo, item(repo, number, 'pr')),
        object: ({ oid }) => commit(repo, oid),
      }
    },
    enqueuePullRequest({ input }) {
      const [name, number] = input.pullRequestId.split('#')
      const pull = find(name).item(number)
      if (pull.head !== input.expectedHeadOid || find(name).mergeableState(pull) !== 'clean')
        throw new GraphQLError('Pull request is not mergeable', { extensions: { type: 'UNPROCESSABLE' } })
      pull.isQueued = true
      return {}
    },
    dequeuePullRequest({ input }) {
      const [name, number] = input.id.split('#')
      find(name).edit(Number(number), { isQueued: false, removedFor: 'manual' })
      return {}
    },
    markPullRequestReadyForReview({ input }) {
      const [name, number] = input.pullRequestId.split('#')
      find(name).edit(Number(number), { draft: false })
      return {}
    },
  }
}

/** The requests that a selection needs by GitHub's reckoning: one for each connection, as if every page were full. */
function requestsFor(selectionSet, type, fragments, parents: number, faults: string[]): number {
  const counts = (selectionSet?.selections ?? []).map((selection) => {
    if (selection.kind !== 'Field') {
      const fragment = selection.kind === 'FragmentSpread' ? fragments[selection.name.value] : selection
      return requestsFor(
        fragment.selectionSet,
        schema.getType(fragment.typeCondition.name.value),
        fragments,
        parents,
        faults,
      )
    }
    const inner = getNamedType(type.getFields()[selection.name.value].type)
    if (!inner.name.endsWith('Connection'))
      return requestsFor(selection.selectionSet, inner, fragments, parents, faults)
    const size = Number(selection.arguments.find(({ name }) => /^(first|last)$/.test(name.value))?.value.value ?? 0)
    const wantsNodes = selection.selectionSet.selections.some(({ name }) => /^(nodes|edges)$/.test(name?.value))
    if (wantsNodes && (size < 1 || size > 100))
      faults.push(`${selection.name.value} needs first or last, from 1 to 100`)
    return parents + requestsFor(selection.selectionSet, inner, fragments, parents * size, faults)
  })
  return counts.reduce((sum, count) => sum + count, 0)
}

/** A query's faults, its cost in points, and a way to run it. */
export function prepareQuery({ query, variables }, find: (name: string) => HostedRepository | undefined) {
  const document = parse(query)
  const faults = validate(schema, document).map(({ message }) => message)
  if (faults.length > 0) return { faults, points: 1, run: () => ({ errors: faults.map((message) => ({ message })) }) }

  const fragments = Object.fromEntries(document.definitions.map((one) => [one.name?.value, one]))
  const { selectionSet, operation } = document.definitions.find(({ kind }) => kind === 'OperationDefinition')
  const requests = requestsFor(selectionSet, schema.getRootType(operation), fragments, 1, faults)
  return {
    faults,
    points: Math.max(1, Math.round(requests / 100)),
    run() {
      const { data, errors } = execute({ schema, document, variableValues: variables, rootValue: rootOf(find) })
      faults.push(...(errors ?? []).filter(({ extensions }) => !extensions.type).map(({ message }) => message))
      return {
        data,
        errors: errors?.map(({ message, path, extensions }) => ({ type: extensions.type, message, path })),
      }
    },
  }
}
