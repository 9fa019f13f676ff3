import { randomUUID } from 'node:crypto'
import { once } from 'node:events'
import { createServer } from 'node:http'
import { createRequire } from 'node:module'
import { json } from 'node:stream/consumers'
import { onTestFinished } from 'vitest'
import { checkInput, fieldOf, isObject } from './published.ts'

const { parse, valueFromASTUntyped } = createRequire(new URL('../github/', import.meta.url))('graphql')
const KEY = 'a-key-for-the-stand-in'
export const MARIA = { displayName: 'maria', guest: false, app: false }

const COMPARE = { eq: (a, b) => a === b, gt: (a, b) => a > b, in: (a, b) => b.includes(a) }
const matches = (value, filter = {}) =>
  Object.entries(filter).every(([name, test]) =>
    COMPARE[name] ? COMPARE[name](value, test) : value != null && matches(value[name], test),
  )

/** Newest first, two to a page. */
const connection =
  (all: () => object[]) =>
  ({ filter = {}, first, after = '0' }) => {
    const found = all()
      .filter((one) => matches(one, filter))
      .reverse()
    const end = Number(after ?? 0) + Math.min(first, all().some((one) => 'position' in one) ? first : 2)
    return {
      nodes: found.slice(Number(after ?? 0), end),
      pageInfo: { hasNextPage: end < found.length, endCursor: `${end}` },
    }
  }

/** Answers a selection from plain objects. Every field, argument and answer has to be as Linear publishes it. */
function select(type: string, value, { selections }, variables) {
  return Object.fromEntries(
    selections.map(({ name: { value: name }, alias, arguments: given, selectionSet }) => {
      const field = fieldOf(type, name)
      const args = JSON.parse(
        JSON.stringify(
          Object.fromEntries(given.map((one) => [one.name.value, valueFromASTUntyped(one.value, variables)])),
        ),
      )
      if (given.length > 0) checkInput(`${type}${name[0].toUpperCase()}${name.slice(1)}Args`, args)
      const found = (typeof value[name] === 'function' ? value[name](args) : value[name]) ?? null
      if (found === null && !field.isOptional) throw new Error(`The stand-in lacks ${type}.${name}.`)
      if (isObject(field.type) !== Boolean(selectionSet)) throw new Error(`${type}.${name} is selected wrongly.`)
      const inner = (one) => (one && selectionSet ? select(field.type, one, selectionSet, variables) : one)
      return [alias?.value ?? name, Array.isArray(found) ? found.map(inner) : inner(found)]
    }),
  )
}

/** Linear on loopback, with the team ENG, its project "v1" and its active cycle 7. */
export async function startLinear() {
  const states = ['unstarted', 'started', 'started', 'completed', 'canceled'].map((type, position) => ({
    id: `state${position}`,
    type,
    position,
  }))
  const [project, cycle] = [
    { id: 'p1', name: 'v1' },
    { id: 'c7', name: null, number: 7 },
  ]
  const team = {
    id: 't1',
    key: 'ENG',
    activeCycle: cycle,
    states: connection(() => states),
    projects: connection(() => [project]),
    cycles: connection(() => [cycle]),
  }
  const [issues, comments, faults] = [[], [], []]
  const stamp = () => new Date(1_800_000_000_000 + (issues.length + comments.length) * 1000).toISOString()

  function addIssue({ blockedBy = [], ...given }) {
    const number = issues.length + 1
    const issue = {
      ...{
        id: randomUUID(),
        number,
        identifier: `ENG-${number}`,
        url: `https://linear.app/acme/issue/ENG-${number}`,
        team,
        project,
      },
      ...{ updatedAt: stamp(), sortOrder: number, state: states[0], creator: MARIA, labels: connection(() => []) },
      comments: connection(() => comments.filter((one) => one.issue === issue)),
      inverseRelations: () => ({ nodes: blockedBy.map((other) => ({ type: 'blocks', issue: other })) }),
      ...given,
    }
    issues.push(issue)
    return issue
  }
  const addComment = (issue, given) =>
    comments.push({ id: randomUUID(), issue, url: `${issue.url}#comment`, createdAt: stamp(), user: MARIA, ...given })
  const byId = (id: string) => issues.find((one) => one.id === id)
  const done = (_: unknown) => ({ success: true })
  const roots = {
    Query: {
      teams: connection(() => [team]),
      team: () => team,
      issues: connection(() => issues),
      comments: connection(() => comments),
    },
    Mutation: {
      commentCreate: ({ input: { issueId, ...given } }) => done(addComment(byId(issueId), given)),
      issueCreate: ({ input }) => done(addIssue({ ...input, project: input.projectId ? project : null })),
      issueUpdate: ({ id, input }) =>
        done(Object.assign(byId(id), { state: states.find((one) => one.id === input.stateId) })),
    },
  }

  const linear = { issues, comments, states, cycle, addIssue, addComment, isLimited: false, env: {} }
  const server = createServer(async (request, response) => {
    const { query, variables } = await json(request)
    const reply = (status: number, body: object) =>
      response.writeHead(status, { 'content-type': 'application/json', 'retry-after': '7' }).end(JSON.stringify(body))
    const refuse = (status: number, type: string) =>
      reply(status, { errors: [{ message: type, extensions: { type } }] })
    if (request.headers.authorization !== KEY) return refuse(401, 'authentication error')
    if (linear.isLimited) return refuse(400, 'ratelimited')
    try {
      const [{ operation, selectionSet }] = parse(query).definitions
      const type = operation === 'query' ? 'Query' : 'Mutation'
      reply(200, { data: select(type, roots[type], selectionSet, variables) })
    } catch (error) {
      faults.push(error.message)
      reply(400, { errors: [{ message: error.message }] })
    }
  })
  await once(server.listen(0, '127.0.0.1'), 'listening')
  onTestFinished(() => {
    server.close().closeAllConnections()
    if (faults.length > 0) throw new Error(faults.join('\n'))
  })
  linear.env = {
    LINEAR_API_KEY: KEY,
    BULLPEN_LINEAR_TEAM: 'eng',
    BULLPEN_LINEAR_API_URL: `http://127.0.0.1:${server.address().port}/graphql`,
  }
  return linear
}
