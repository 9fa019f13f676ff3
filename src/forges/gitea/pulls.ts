import { z } from 'zod'
import { oneLine } from '../../lib/text.ts'
import { BullpenError } from '../../protocol/core/errors.ts'
import type { Settings } from '../../protocol/settings.ts'
import type { Forge, MergeRequest, MergeResult, NewPull, Pull } from '../forge.ts'
import type { HostedClone } from '../hosted/clone.ts'
import { declined, unlessDeclined } from '../hosted/failures.ts'
import type { Grace } from '../hosted/grace.ts'
import { mergedTree } from '../merging.ts'
import { pullBody } from '../notes.ts'
import { mergeMessage, mergeMethodAmong, refusal, requiredCi, settledMerge } from '../rules.ts'
import { type GiteaApi, listOf, loginOf } from './api.ts'
import { branchAt, mergeMethods, requiredBy, statusesOf } from './branch-rules.ts'
import { described, Listed } from './issues.ts'
import { reviewsOf } from './remarks.ts'

/** A draft is one whose title begins so. */
const DRAFT = /^(WIP:|\[WIP\])\s*/i
/** How many of the latest pull requests are looked through for one that has ended. */
const RECENT = 200

const Side = z.object({ label: z.string(), sha: z.string(), repo: z.object({ full_name: z.string() }).nullable() })
const Detail = Listed.extend({
  merged: z.boolean(),
  mergeable: z.boolean(),
  merge_commit_sha: z.string().nullable(),
  head: Side,
  base: Side,
  requested_reviewers: listOf(z.object({ login: z.string() }).nullable()),
})
type Detail = z.infer<typeof Detail>

interface Parts {
  api: GiteaApi
  clone: HostedClone
  fetch: Forge['fetch']
  grace: Grace
  settings: Pick<Settings, 'approvers' | 'mergeMethod'>
}

export class GiteaPulls {
  readonly #parts: Parts

  constructor(parts: Parts) {
    this.#parts = parts
  }

  async get(number: number): Promise<Pull> {
    return this.#view(await this.#parts.api.get(`/pulls/${number}`, Detail))
  }

  async find(branch: string): Promise<Pull | null> {
    const { api, clone } = this.#parts
    const from = (await clone.pushesTo()).toLowerCase()
    const isMeant = ({ head }: Detail) => head.label === branch && head.repo?.full_name.toLowerCase() === from
    for (const state of ['open', 'closed']) {
      let read = 0
      for await (const pull of api.each(`/pulls?state=${state}&sort=recentupdate`, Detail)) {
        if (isMeant(pull)) return this.#view(pull)
        if (state === 'closed' && ++read >= RECENT) break
      }
    }
    return null
  }

  async open(wanted: NewPull): Promise<Pull> {
    const { api, clone, fetch } = this.#parts
    const { branch, base, title } = wanted
    const earlier = await this.find(branch)
    if (earlier?.state === 'open') return earlier
    const from = await clone.pushesTo()
    const head = earlier ? (await unlessDeclined(branchAt(api.of(from), branch), 404))?.commit.id : await fetch(branch)
    if (earlier && (head === undefined || head === earlier.head)) return earlier
    // Gitea would open one that has nothing in it.
    if (head && (await (await clone.find()).repository.contains(await fetch(base), head)))
      throw new BullpenError('invalid_input', `No commits between ${base} and ${branch}.`)
    const source = from === api.repo ? branch : `${from.split('/')[0]}:${branch}`
    const fields = { head: source, base, title: `WIP: ${oneLine(title, 240)}`, body: pullBody(wanted) }
    const made = await unlessDeclined(api.send('POST', '/pulls', fields, Detail), 409)
    const pull = made ? await this.#view(made) : await this.find(branch)
    if (pull) return pull
    throw new BullpenError('unavailable', `Gitea has a pull request for ${branch}, and does not list it yet.`)
  }

  async markReady(number: number): Promise<{ warnings: string[] }> {
    const { api, settings } = this.#parts
    const pull = await api.get(`/pulls/${number}`, Detail)
    if (DRAFT.test(pull.title))
      await api.send('PATCH', `/issues/${number}`, { title: pull.title.replace(DRAFT, '') }, z.unknown())
    const warnings: string[] = []
    const isAsked = (login: string) =>
      pull.requested_reviewers.some((one) => one?.login.toLowerCase() === login.toLowerCase())
    for (const login of settings.approvers.filter((one) => !isAsked(one))) {
      if (login.toLowerCase() === loginOf(pull).toLowerCase()) {
        warnings.push(`${login} is the author on the forge, and so cannot approve there. Approve in Bullpen instead.`)
        continue
      }
      await api
        .send('POST', `/pulls/${number}/requested_reviewers`, { reviewers: [login] }, z.unknown())
        .catch((error: unknown) => {
          if (!declined(error, 403, 404, 422)) throw error
          warnings.push(`${login} could not be asked to review: ${error.words}`)
        })
    }
    return { warnings }
  }

  /** Gitea lets an administrator past the branch's rules only when asked to, and we never ask. */
  async merge(number: number, request: MergeRequest): Promise<MergeResult> {
    const { api, settings } = this.#parts
    const settled = settledMerge(await this.get(number), request)
    if (settled) return settled
    const method = mergeMethodAmong(await mergeMethods(api), settings.mergeMethod, request.base)
    const fields = { Do: method, head_commit_id: request.head, MergeMessageField: mergeMessage(request, method) }
    const words = await api.send('POST', `/pulls/${number}/merge`, fields, z.unknown()).then(
      () => undefined,
      (error: unknown) => (declined(error, 403, 405, 409) ? error.words : Promise.reject(error)),
    )
    const since = settledMerge(await this.get(number), request)
    if (since) return since
    // It says this during its check for conflicts, and after one that failed. Reading the pull request queues a check
    // that it has put off, but only a push repeats one that failed.
    if (words === undefined || /try again later/i.test(words))
      return refusal('undecided', `Gitea is still working out whether pull request ${number} can be merged.`)
    if (/behind|out of date/i.test(words))
      return refusal('behind', `Pull request ${number} has to be brought up to date first.`)
    return refusal('protected', `Gitea will not merge pull request ${number}: ${words}`)
  }

  async #view(pull: Detail): Promise<Pull> {
    const { api, grace } = this.#parts
    const { number, title, head, base, body } = pull
    const state = pull.merged ? 'merged' : pull.state === 'open' ? 'open' : 'closed'
    const draft = DRAFT.test(title)
    const required = state === 'open' ? requiredBy(await branchAt(api, base.label)) : []
    const common = described(pull)
    return grace.given({
      ...{
        ...common,
        state,
        draft,
        title: title.replace(DRAFT, ''),
        branch: head.label,
        base: base.label,
        head: head.sha,
      },
      // Its time of change is in whole seconds, and a review is no comment.
      stamp: `${common.stamp} ${(await reviewsOf(api, number)).length}`,
      conflicts: state === 'open' && (await this.#conflicts(pull)),
      ci: requiredCi(await statusesOf(api, head.sha), required, draft),
      closes: [...body.matchAll(/\b(?:close[sd]?|fix(?:e[sd])?|resolve[sd]?):? #(\d{1,7})\b/gi)].map(([, digits]) =>
        Number(digits),
      ),
      mergeCommit: pull.merged ? pull.merge_commit_sha : null,
    })
  }

  /** Gitea calls a draft, a conflict and one that it has yet to look at all "not mergeable", and lags behind the base. */
  async #conflicts({ head, base, mergeable }: Detail): Promise<boolean | null> {
    const { repository } = await this.#parts.clone.find()
    const has = async (commit: string) => (await repository.resolve(`${commit}^{commit}`)) !== null
    // Someone else's pull request may be from a fork that we have no remote for.
    for (const { sha, label } of [base, head])
      if (!(await has(sha))) await this.#parts.fetch(label).catch(() => undefined)
    if (!(await has(base.sha)) || !(await has(head.sha))) return mergeable ? false : null
    return (await mergedTree(repository, base.sha, head.sha)) === null
  }
}
