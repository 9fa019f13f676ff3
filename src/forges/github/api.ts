import { createInterface } from 'node:readline'
import { Readable } from 'node:stream'
import { Octokit } from '@octokit/core'
import { paginateRest } from '@octokit/plugin-paginate-rest'
import { z } from 'zod'
import { BullpenError } from '../../protocol/core/errors.ts'
import type { Settings } from '../../protocol/settings.ts'
import type { Env } from '../../workspace/exec/exec.ts'
import { Declined, exchange } from '../hosted/failures.ts'
import { GITHUB, graphqlFailure, parsed } from './failures.ts'
import { Limits } from './limits.ts'
import { findToken } from './token.ts'

type Parameters = Record<string, unknown>
type Cached = { etag: string; headers: Headers; body: string }

export type Where = { owner: string; repo: string }

export interface ApiOptions {
  settings: Pick<Settings, 'githubApiUrl' | 'forgeTimeoutSeconds' | 'rateLimitSeconds'>
  env: Env
  now?: () => number
}

const CACHED_CHARACTERS = 4_000_000

const GraphqlReply = z.object({
  data: z.unknown().optional(),
  errors: z
    .array(z.object({ type: z.string().optional(), message: z.string(), path: z.array(z.unknown()).optional() }))
    .default([]),
})

/**
 * One token's way to one API, shared by every forge that uses it. Reads are conditional, so an unchanged answer is free.
 * Nothing is retried here: a write that got no answer may have happened, and its caller looks before it repeats one.
 */
export class GitHubApi {
  readonly url: string
  readonly now: () => number
  /** Those of a classic token, once a request has been made. Other tokens do not say what they may do. */
  scopes: string[] | undefined
  readonly #options: ApiOptions
  readonly #limits: Limits
  readonly #octokit
  readonly #cache = new Map<string, Cached>()
  #cachedCharacters = 0
  #token: string | undefined
  #viewer: string | undefined

  constructor(options: ApiOptions) {
    this.#options = options
    this.url = options.settings.githubApiUrl.replace(/\/+$/, '')
    this.now = options.now ?? Date.now
    this.#limits = new Limits(options.settings.rateLimitSeconds, this.now)
    const request = { fetch: (url: string, init: RequestInit) => this.#fetch(url, init) }
    this.#octokit = new (Octokit.plugin(paginateRest))({ baseUrl: this.url, userAgent: 'bullpen', request })
  }

  async token(): Promise<string> {
    this.#token ??= await findToken(this.#options.env, this.url)
    return this.#token
  }

  /** The login that we act under. */
  async viewer(): Promise<string> {
    const Viewer = z.object({ viewer: z.object({ login: z.string() }) })
    this.#viewer ??= (await this.graphql('{ viewer { login } }', {}, Viewer)).viewer.login
    return this.#viewer
  }

  async rest<T>(route: string, parameters: Parameters, shape: z.ZodType<T>): Promise<T> {
    return parsed(shape, (await this.#octokit.request(route, parameters).catch(unwrap)).data)
  }

  /** The items of a list, fetching each page only when it is reached. */
  async *each<T>(route: string, parameters: Parameters, shape: z.ZodType<T>): AsyncGenerator<T> {
    try {
      for await (const { data } of this.#octokit.paginate.iterator(route, { per_page: 100, ...parameters }))
        yield* parsed(z.array(shape), data)
    } catch (error) {
      unwrap(error)
    }
  }

  async all<T>(route: string, parameters: Parameters, shape: z.ZodType<T>): Promise<T[]> {
    const items = []
    for await (const item of this.each(route, parameters, shape)) items.push(item)
    return items
  }

  /** The lines of a file that may be huge. GitHub redirects to its storage, and `fetch` takes no token to another origin. */
  async *lines(path: string): AsyncGenerator<string> {
    this.#limits.assertOpen('core')
    const signal = AbortSignal.timeout(Math.ceil(this.#options.settings.forgeTimeoutSeconds * 1000))
    const headers = { authorization: `Bearer ${await this.token()}`, 'user-agent': 'bullpen' }
    const response = await fetch(`${this.url}${path}`, { headers, signal })
    if (!response.ok || !response.body)
      throw new Declined(GITHUB, response.status, await response.text(), `GET ${path}`)
    const input = Readable.fromWeb(response.body)
    try {
      yield* createInterface({ input, crlfDelay: Number.POSITIVE_INFINITY })
    } finally {
      input.destroy()
    }
  }

  /** The data of a query, which may have holes, and the errors that explain them. */
  partly(query: string, variables: Parameters): Promise<z.infer<typeof GraphqlReply>> {
    const baseUrl = this.url.replace(/\/api\/v3$/, '/api')
    return this.rest('POST /graphql', { baseUrl, query, variables }, GraphqlReply)
  }

  async graphql<T>(query: string, variables: Parameters, shape: z.ZodType<T>): Promise<T> {
    const { data, errors } = await this.partly(query, variables)
    if (errors[0]) throw graphqlFailure(errors[0])
    return parsed(shape, data)
  }

  async #fetch(url: string, init: RequestInit): Promise<Response> {
    const { origin, pathname } = new URL(url)
    if (origin !== new URL(this.url).origin)
      throw new BullpenError('invalid_settings', `GitHub's API pointed to ${origin}, where the token is not sent.`)
    const resource = pathname === '/graphql' || pathname === '/api/graphql' ? 'graphql' : 'core'
    this.#limits.assertOpen(resource)
    const known = init.method === 'GET' ? this.#cache.get(url) : undefined
    const sent = new Headers(init.headers)
    sent.set('authorization', `Bearer ${await this.token()}`)
    if (known) sent.set('if-none-match', known.etag)
    const { status, headers, body } = await exchange(
      GITHUB,
      url,
      { ...init, headers: sent },
      this.#options.settings.forgeTimeoutSeconds,
    )
    this.scopes = headers.get('x-oauth-scopes')?.split(/,\s*/) ?? this.scopes

    const isLimit = resource === 'graphql' && /"type":\s*"RATE_LIMIT(ED)?"/.test(body)
    const refused = isLimit || status === 429 || (status === 403 && /rate limit|abuse detection/i.test(body))
    this.#limits.note(resource, headers, refused)
    if (refused) this.#limits.assertOpen(resource)
    if (status === 304 && known) return answerFrom(url, known.body, { headers: known.headers })
    // `gh` may have a newer one.
    if (status === 401) this.#token = undefined
    if (status >= 400) throw new Declined(GITHUB, status, body, `${init.method} ${pathname}`)
    const etag = headers.get('etag')
    if (etag && init.method === 'GET' && !isFullLastPage(url, headers, body))
      this.#remember(url, { etag, headers, body })
    return answerFrom(url, body, { status, headers })
  }

  #remember(url: string, entry: Cached): void {
    this.#cachedCharacters += entry.body.length - (this.#cache.get(url)?.body.length ?? 0)
    this.#cache.delete(url)
    this.#cache.set(url, entry)
    for (const [oldest, { body }] of this.#cache) {
      if (this.#cachedCharacters <= CACHED_CHARACTERS) return
      this.#cachedCharacters -= body.length
      this.#cache.delete(oldest)
    }
  }
}

/** Such a page stays the same when its list grows, so "not modified" would hide the page after it. */
function isFullLastPage(url: string, headers: Headers, body: string): boolean {
  if (!body.startsWith('[') || headers.get('link')?.includes('rel="next"')) return false
  return (JSON.parse(body) as unknown[]).length === Number(new URL(url).searchParams.get('per_page'))
}

/** Octokit wraps whatever `fetch` throws. */
function unwrap(error: unknown): never {
  const { cause } = error as Error
  throw BullpenError.from(cause instanceof BullpenError ? cause : error)
}

/** Octokit pages some lists by the address of the response, which one that is made by hand lacks. */
const answerFrom = (url: string, body: string, init: ResponseInit): Response =>
  Object.defineProperty(new Response(body || null, init), 'url', { value: url })
