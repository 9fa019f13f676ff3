import { z } from 'zod'
import { tryJson } from '../../lib/json.ts'
import { kept } from '../../lib/maps.ts'
import { BullpenError, onCode } from '../../protocol/core/errors.ts'
import { Declined, exchange, parsedFrom, type Server, unlessDeclined } from '../hosted/failures.ts'
import type { ForgeMachine } from '../kind.ts'
import { isMarked } from '../notes.ts'
import { RateLimited } from '../rules.ts'

const GITEA: Server = {
  title: 'Gitea',
  setting: 'gitea_url',
  renewal: 'Renew the token in GITEA_TOKEN or FORGEJO_TOKEN.',
}
const PAGE = 50

const User = z.object({ login: z.string() })

/** Go gives null for an empty list. */
export const listOf = <T>(item: z.ZodType<T>) =>
  z
    .array(item)
    .nullish()
    .transform((items) => items ?? [])

export const Authored = z.object({ user: User.nullable(), body: z.string(), html_url: z.string() })
export type Authored = z.infer<typeof Authored>

export const loginOf = ({ user }: Pick<Authored, 'user'>) => user?.login ?? 'ghost'

/** One token's way to one repository. Paths are from the repository's own. Nothing is retried here. */
export class GiteaApi {
  readonly repo: string
  readonly #url: string
  readonly #machine: ForgeMachine
  #viewer: string | undefined

  constructor(url: string, repo: string, machine: ForgeMachine) {
    this.repo = repo
    this.#url = url.replace(/(\/api\/v1)?\/*$/, '')
    this.#machine = machine
  }

  of(repo: string): GiteaApi {
    return new GiteaApi(this.#url, repo, this.#machine)
  }

  async token(): Promise<string> {
    const { GITEA_TOKEN, FORGEJO_TOKEN } = this.#machine.env
    const token = (GITEA_TOKEN || FORGEJO_TOKEN || '').trim()
    if (/^[!-~]+$/.test(token)) return token
    const hint =
      'Make one that may write repositories and issues and read your user. Set GITEA_TOKEN where the hub is started.'
    throw new BullpenError(
      'invalid_settings',
      `There is no ${token ? 'well-formed ' : ''}token for ${this.#url}.`,
      hint,
    )
  }

  async viewer(): Promise<string> {
    this.#viewer ??= parsedFrom(GITEA, User, (await this.#request('GET', '/user')).data).login.toLowerCase()
    return this.#viewer
  }

  get<T>(path: string, shape: z.ZodType<T>): Promise<T> {
    return this.send('GET', path, undefined, shape)
  }

  async send<T>(method: string, path: string, body: object | undefined, shape: z.ZodType<T>): Promise<T> {
    return parsedFrom(GITEA, shape, (await this.#request(method, `/repos/${this.repo}${path}`, body)).data)
  }

  /** A server chooses how long a page can be, and not every list says where it ends. */
  async *each<T>(path: string, shape: z.ZodType<T>): AsyncGenerator<T> {
    for (let page = 1, read = 0; ; page++) {
      const paged = `/repos/${this.repo}${path}${path.includes('?') ? '&' : '?'}limit=${PAGE}&page=${page}`
      const { data, headers } = await this.#request('GET', paged)
      const items = parsedFrom(GITEA, listOf(shape), data)
      yield* items
      read += items.length
      const total = headers.get('x-total-count')
      if (items.length === 0 || (total === null ? items.length !== PAGE : read >= Number(total))) return
    }
  }

  async all<T>(path: string, shape: z.ZodType<T>): Promise<T[]> {
    const items = []
    for await (const item of this.each(path, shape)) items.push(item)
    return items
  }

  /** Anyone can copy our mark, and people may share our login, so it takes both. */
  async isOurs(text: Authored, key?: string): Promise<boolean> {
    return isMarked(text.body, key) && loginOf(text).toLowerCase() === (await this.viewer())
  }

  /** Only an administrator may ask about others' rights. Anyone may list those who can be given issues. */
  async mayWrite({ user }: Pick<Authored, 'user'>): Promise<boolean> {
    if (!user) return false
    const asked = this.get(
      `/collaborators/${encodeURIComponent(user.login)}/permission`,
      z.object({ permission: z.string() }),
    )
    const answer = await unlessDeclined(asked, 403, 404)
    if (answer) return ['owner', 'admin', 'write'].includes(answer.permission)
    return (await this.get('/assignees', listOf(User))).some(({ login }) => login === user.login)
  }

  async #request(method: string, path: string, fields?: object): Promise<{ data: unknown; headers: Headers }> {
    const { settings, now } = this.#machine
    const sent = { authorization: `token ${await this.token()}`, 'content-type': 'application/json' }
    const init = { method, headers: sent, ...(fields && { body: JSON.stringify(fields) }) }
    const { status, headers, body } = await exchange(
      GITEA,
      `${this.#url}/api/v1${path}`,
      init,
      settings.forgeTimeoutSeconds,
    )
    if (status === 429)
      throw new RateLimited(
        GITEA.title,
        now() + (Number(headers.get('retry-after')) || settings.rateLimitSeconds) * 1000,
      )
    if (status >= 400) throw new Declined(GITEA, status, body, `${method} ${path.replace(/\?.*/, '')}`)
    return { data: tryJson(body), headers }
  }
}

/** Says whether an author has write access, asking once for each. */
export function writeAccess(api: GiteaApi): (text: Pick<Authored, 'user'>) => Promise<boolean> {
  const known = new Map<string, Promise<boolean>>()
  return (text) => kept(known, loginOf(text), () => api.mayWrite(text))
}

/** In turn. One that cannot be read does not stop the others, unless the server itself is out of reach. */
export async function eachOf<T>(
  numbers: number[],
  read: (number: number) => Promise<T>,
): Promise<(T | BullpenError)[]> {
  const results: (T | BullpenError)[] = []
  for (const number of numbers)
    results.push(await read(number).catch(onCode(['not_found', 'conflict', 'internal'], (error) => error)))
  return results
}
