import { execFileSync } from 'node:child_process'
import { createHash } from 'node:crypto'
import { once } from 'node:events'
import { createServer } from 'node:http'
import { join } from 'node:path'
import { text } from 'node:stream/consumers'
import { serveGit } from './git-http.ts'
import { prepareQuery } from './graphql.ts'
import { operationOf } from './openapi.ts'
import { HostedRepository, Refused } from './repository.ts'
import { failureOf, ROUTES } from './rest.ts'

export { BOT, MARIA } from './repository.ts'

export const TOKEN = 'dummy-forge-token'
const HOUR_MS = 3_600_000

const OPERATIONS = Object.entries(ROUTES).map(([key, answer]) => {
  const route = key.replace(' ', ' /repos/{owner}/{repo}')
  const pattern = new RegExp(`^${route.replace(/\{(\w+)\}/g, '(?<$1>[^/]+)')}$`)
  return { route, pattern, answer, ...operationOf(route) }
})

/**
 * GitHub on loopback, laid out as an Enterprise server is. Every request and every answer is checked against GitHub's
 * published schemas, and `close` fails if any broke them.
 */
export async function startGitHub(directory: string, now: () => number = Date.now) {
  const root = join(directory, 'github')
  const repositories = new Map<string, HostedRepository>()
  const faults: string[] = []
  const budgets = { core: { used: 0, resetMs: 0 }, graphql: { used: 0, resetMs: 0 } }

  function find(name: string) {
    const repo = repositories.get(name.toLowerCase())
    repo?.refresh()
    return repo
  }

  function budgetOf(resource: string) {
    const budget = budgets[resource]
    if (now() >= budget.resetMs) Object.assign(budget, { used: 0, resetMs: now() + HOUR_MS })
    return budget
  }

  function graphql(body) {
    const query = prepareQuery(body, find)
    const result = { status: 200, body: query.run(), points: query.points }
    faults.push(...query.faults)
    return result
  }

  function rest(request, url: URL, body) {
    const line = `${request.method} ${url.pathname.replace(/^\/api\/v3/, '')}`
    const operation = OPERATIONS.find(({ pattern }) => pattern.test(line))
    if (!operation) throw new Error(`The stand-in has no ${line}`)
    const inPath = Object.entries(operation.pattern.exec(line).groups).map(([name, value]) => [
      name,
      decodeURIComponent(value),
    ])
    const given = Object.fromEntries([...url.searchParams, ...inPath])
    faults.push(...operation.requestFaults(given, body))

    const { status, value, link } = carryOut(request.method, url, () => {
      const repo = find(`${given.owner}/${given.repo}`)
      if (!repo) throw new Refused(404, 'Not Found')
      return operation.answer(repo, given, body)
    })
    const response = operation.response(status, value)
    faults.push(...response.faults)
    if (request.method !== 'GET' || status !== 200) return { status, body: response.body, points: 1 }
    const etag = `W/"${createHash('sha256').update(JSON.stringify(response.body)).digest('hex')}"`
    if (request.headers['if-none-match'] === etag) return { status: 304, headers: { etag }, points: 0 }
    return { status, body: response.body, headers: { etag, ...(link && { link }) }, points: 1 }
  }

  function answer(request, url: URL, resource: string, body) {
    if (request.headers.authorization !== `Bearer ${github.token}`)
      return { status: 401, body: { message: 'Bad credentials' } }
    if (github.secondaryLimit) {
      const headers = github.secondaryLimit.retryAfter ? { 'retry-after': github.secondaryLimit.retryAfter } : {}
      return { status: 403, headers, body: { message: 'You have exceeded a secondary rate limit.' } }
    }
    if (budgetOf(resource).used >= github.allowance) {
      const message = 'API rate limit exceeded'
      if (resource === 'graphql') return { status: 200, body: { errors: [{ type: 'RATE_LIMITED', message }] } }
      return { status: 403, body: { message } }
    }
    return resource === 'graphql' ? graphql(body) : rest(request, url, body)
  }

  /** The API redirects to storage on another origin, which must not be sent the token. */
  function serveLog(request, response, log: string | undefined) {
    const { authorization } = request.headers
    if (request.socket.server === storage) {
      if (authorization) faults.push('The token was sent to the storage of logs')
      return response.end(log)
    }
    if (log === undefined || authorization !== `Bearer ${github.token}`)
      return response.writeHead(404).end('{"message": "Not Found"}')
    return response.writeHead(302, { location: `http://127.0.0.1:${storage.address().port}${request.url}` }).end()
  }

  async function serve(request, response) {
    const url = new URL(request.url, origin)
    const [, name, job] = /\/repos\/(.+)\/actions\/jobs\/(\d+)\/logs$/.exec(url.pathname) ?? []
    if (job) return serveLog(request, response, failureOf(find(name), job)?.log)
    if (!url.pathname.startsWith('/api/')) return serveGit(root, github.token, request, response)
    const sent = await text(request).catch(() => null)
    if (sent === null) return undefined
    const resource = url.pathname === '/api/graphql' ? 'graphql' : 'core'
    const line = `${request.method} ${url.pathname}`
    const trouble = await github.trouble(line)
    const {
      status,
      body,
      headers,
      points = 0,
    } = typeof trouble === 'number'
      ? { status: trouble, body: { message: 'Server Error' } }
      : answer(request, url, resource, sent ? JSON.parse(sent) : undefined)
    const budget = budgetOf(resource)
    budget.used += points
    github.requests.push({ line, resource, status, points })
    if (trouble === 'lose the answer') return request.socket.destroy()
    response.writeHead(status, {
      'content-type': 'application/json; charset=utf-8',
      date: new Date(now()).toUTCString(),
      'x-ratelimit-limit': github.allowance,
      'x-ratelimit-remaining': Math.max(0, github.allowance - budget.used),
      'x-ratelimit-reset': Math.ceil(budget.resetMs / 1000),
      'x-ratelimit-resource': resource,
      ...(github.scopes && { 'x-oauth-scopes': github.scopes }),
      ...headers,
    })
    return response.end(JSON.stringify(body))
  }

  const server = createServer({ keepAliveTimeout: 0 }, (request, response) => {
    serve(request, response).catch((error) => {
      faults.push(error.stack)
      response.writeHead(500).end()
    })
  })
  const storage = createServer({ keepAliveTimeout: 0 }, serve)
  for (const one of [server, storage]) await once(one.listen(0, '127.0.0.1'), 'listening')
  const origin = `http://127.0.0.1:${server.address().port}`

  const github = {
    url: `${origin}/api/v3`,
    /** What points Bullpen at it, and away from the real one. */
    env: { BULLPEN_GITHUB_API_URL: `${origin}/api/v3`, GH_TOKEN: TOKEN },
    token: TOKEN,
    /** Those of a classic token. */
    scopes: undefined as string | undefined,
    requests: [] as { line: string; resource: string; status: number; points: number }[],
    /** Points an hour, for REST and for GraphQL each. */
    allowance: 5000,
    secondaryLimit: null as { retryAfter?: number } | null,
    /** Called before each request to the API. It can give a status to fail with, or have the work done unanswered. */
    trouble: (_line: string): number | 'lose the answer' | undefined | Promise<undefined> => undefined,

    /** Hosts a copy of a repository that has a branch `main`, and makes that its remote `origin`. */
    repository(name: string, clone: string, remote = 'origin') {
      const path = join(root, `${name}.git`)
      const options = { env: { PATH: process.env.PATH }, cwd: clone }
      execFileSync('git', ['clone', '--quiet', '--bare', '--', clone, path], options)
      execFileSync('git', ['remote', 'add', remote, `${origin}/${name}.git`], options)
      repositories.set(name.toLowerCase(), new HostedRepository(name, path, now))
      return find(name)
    },

    async close() {
      for (const one of [server, storage]) {
        one.closeAllConnections()
        await new Promise((resolve) => one.close(resolve))
      }
      if (faults.length > 0) throw new Error(`GitHub's schemas were broken:\n${[...new Set(faults)].join('\n')}`)
    },
    faults,
  }
  return github
}

/** An operation's status and value, cut to the page that was asked for if it is a list. */
function carryOut(method: string, url: URL, work: () => unknown) {
  try {
    const value = work()
    const isCreated = method === 'POST' && !url.pathname.endsWith('/reviews')
    if (!Array.isArray(value)) return { status: isCreated ? 201 : 200, value }
    const page = Number(url.searchParams.get('page') ?? 1)
    const size = Math.min(Number(url.searchParams.get('per_page') ?? 30), 100)
    const next = new URL(url)
    next.searchParams.set('page', `${page + 1}`)
    const link = page * size < value.length && `<${next}>; rel="next"`
    return { status: 200, value: value.slice((page - 1) * size, page * size), link }
  } catch (error) {
    if (!(error instanceof Refused)) throw error
    return { status: error.status, value: { message: error.message, ...(error.errors && { errors: error.errors }) } }
  }
}
