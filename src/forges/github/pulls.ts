import { z } from 'zod'
import { oneLine } from '../../lib/text.ts'
import { BullpenError } from '../../protocol/core/errors.ts'
import type { Settings } from '../../protocol/settings.ts'
import type { MergeRequest, MergeResult, NewPull, Pull } from '../forge.ts'
import { declined, unlessDeclined } from '../hosted/failures.ts'
import { Grace } from '../hosted/grace.ts'
import { pullBody } from '../notes.ts'
import { mergeMessage, mergeMethodAmong, only, refusal, settledMerge } from '../rules.ts'
import type { GitHubApi, Where } from './api.ts'
import { mergeMethods, rulesOf } from './branch-rules.ts'
import { tipOf } from './commits.ts'
import { enqueue, inQueue, queueOf } from './merge-queue.ts'
import { readPulls } from './snapshots.ts'

export type PullSettings = Pick<Settings, 'approvers' | 'mergeMethod' | 'ciGraceSeconds'>

const PULLS = '/repos/{owner}/{repo}/pulls'
const PULL = `${PULLS}/{pull_number}`
const READY =
  'mutation ($id: ID!) { markPullRequestReadyForReview(input: { pullRequestId: $id }) { clientMutationId } }'
const DECISION = `query ($owner: String!, $repo: String!, $number: Int!) {
  repository(owner: $owner, name: $repo) { pullRequest(number: $number) { reviewDecision } }
}`
const BLOCKS: Record<string, string> = {
  REVIEW_REQUIRED: 'it needs an approving review on GitHub, from someone other than its author',
  CHANGES_REQUESTED: 'a reviewer on GitHub has asked for changes',
}
const OTHER_BLOCK =
  'a required check has not run, a conversation is unresolved, or another rule is unmet, as its page shows'

const Numbered = z.object({ number: z.int(), state: z.string() })
const Login = z.object({ login: z.string() }).transform(({ login }) => login.toLowerCase())
const Detail = z.object({
  node_id: z.string(),
  draft: z.boolean().optional(),
  user: Login,
  requested_reviewers: z.array(Login).nullish(),
  mergeable_state: z.string(),
})
const Decision = z.object({
  repository: z.object({ pullRequest: z.object({ reviewDecision: z.string().nullable() }) }),
})

export class GitHubPulls {
  readonly #api: GitHubApi
  readonly #where: Where
  readonly #settings: PullSettings
  readonly #pushesTo: () => Promise<Where>
  readonly #grace: Grace

  constructor(api: GitHubApi, where: Where, settings: PullSettings, pushesTo: () => Promise<Where>) {
    this.#api = api
    this.#where = where
    this.#settings = settings
    this.#pushesTo = pushesTo
    this.#grace = new Grace(settings.ciGraceSeconds, api.now)
  }

  async get(numbers: number[]): Promise<(Pull | BullpenError)[]> {
    const pulls = await readPulls(this.#api, this.#where, numbers)
    return pulls.map((pull) => (pull instanceof BullpenError ? pull : this.#grace.given(pull)))
  }

  async find(branch: string): Promise<Pull | null> {
    const head = `${(await this.#pushesTo()).owner}:${branch}`
    const all = await this.#api.all(`GET ${PULLS}`, { ...this.#where, head, state: 'all' }, Numbered)
    const found = all.find(({ state }) => state === 'open') ?? all[0]
    return found ? this.#one(found.number) : null
  }

  async open(wanted: NewPull): Promise<Pull> {
    const { branch, base, title } = wanted
    const { owner } = await this.#pushesTo()
    const earlier = await this.find(branch)
    if (earlier && (earlier.state === 'open' || !(await this.#hasMovedOn(earlier)))) return earlier
    const fields = {
      head: owner === this.#where.owner ? branch : `${owner}:${branch}`,
      base,
      title: oneLine(title, 250),
      body: pullBody(wanted),
    }
    const create = (draft: boolean) => this.#api.rest(`POST ${PULLS}`, { ...this.#where, ...fields, draft }, Numbered)
    try {
      const { number } = await create(true).catch((error: unknown) => {
        // Some plans have no drafts in private repositories.
        if (declined(error, 422) && /draft.*not supported/i.test(error.words)) return create(false)
        throw error
      })
      return await this.#one(number)
    } catch (error) {
      const raced = declined(error, 422) && /already exists/i.test(error.words) && (await this.find(branch))
      if (raced) return raced
      throw error
    }
  }

  async markReady(number: number): Promise<{ warnings: string[] }> {
    const at = { ...this.#where, pull_number: number }
    const { node_id, draft, user, requested_reviewers } = await this.#api.rest(`GET ${PULL}`, at, Detail)
    if (draft) await this.#api.graphql(READY, { id: node_id }, z.unknown())

    const warnings: string[] = []
    for (const login of this.#settings.approvers.filter((one) => !requested_reviewers?.includes(one.toLowerCase()))) {
      if (login.toLowerCase() === user) {
        warnings.push(`${login} is the author on GitHub, and so cannot approve there. Approve in Bullpen instead.`)
        continue
      }
      try {
        await this.#api.rest(`POST ${PULL}/requested_reviewers`, { ...at, reviewers: [login] }, z.unknown())
      } catch (error) {
        if (!declined(error, 403, 404, 422)) throw error
        warnings.push(`${login} could not be asked to review: ${error.words}`)
      }
    }
    return { warnings }
  }

  async merge(number: number, request: MergeRequest): Promise<MergeResult> {
    const settled = settledMerge(await this.#one(number), request)
    if (settled) return settled
    const queue = await queueOf(this.#api, this.#where, number)
    const queued = queue && inQueue(queue, number, request)
    if (queued) return queued
    const { base, head } = request
    if (queue) return enqueue(this.#api, queue, number, head)
    const at = { ...this.#where, pull_number: number }
    // An administrator's token can merge past the branch's rules, so GitHub's refusal is not relied on.
    const { mergeable_state: state } = await this.#api.rest(`GET ${PULL}`, at, Detail)
    if (state === 'behind')
      return refusal('behind', `Branch protection on ${base} wants pull request ${number} brought up to date first.`)
    if (state === 'blocked')
      return refusal(
        'protected',
        `Branch protection on ${base} blocks pull request ${number}: ${await this.#block(number)}.`,
      )
    if (state === 'unknown')
      return refusal('undecided', `GitHub is still working out whether pull request ${number} can be merged.`)

    const allowed = await mergeMethods(this.#api, this.#where, await rulesOf(this.#api, this.#where, base))
    const method = mergeMethodAmong(allowed, this.#settings.mergeMethod, base)
    const fields = { sha: head, merge_method: method, commit_message: mergeMessage(request, method) }
    try {
      const { sha } = await this.#api.rest(`PUT ${PULL}/merge`, { ...at, ...fields }, z.object({ sha: z.string() }))
      return { merged: true, commit: sha }
    } catch (error) {
      if (!declined(error, 403, 404, 405, 409, 422)) throw error
      const since = settledMerge(await this.#one(number), request)
      if (since) return since
      if (error.status === 409)
        return refusal('moved', `Pull request ${number} has a newer commit than the one approved.`)
      if (/base branch was modified/i.test(error.words)) throw new BullpenError('unavailable', error.message)
      return refusal('protected', `GitHub will not merge pull request ${number}: ${error.words}`)
    }
  }

  async #block(number: number): Promise<string> {
    const { repository } = await this.#api.graphql(DECISION, { ...this.#where, number }, Decision)
    return BLOCKS[repository.pullRequest.reviewDecision ?? ''] ?? OTHER_BLOCK
  }

  async #hasMovedOn({ branch, head }: Pull): Promise<boolean> {
    const tip = await unlessDeclined(tipOf(this.#api, await this.#pushesTo(), branch), 404)
    return tip !== null && tip !== head
  }

  async #one(number: number): Promise<Pull> {
    return only(await this.get([number]))
  }
}
