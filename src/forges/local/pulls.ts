import { BullpenError } from '../../protocol/core/errors.ts'
import type { Check } from '../../protocol/features/forges/forge.ts'
import type { MergeRequest, MergeResult, NewPull, Pull } from '../forge.ts'
import { diverged, type Repository } from '../git.ts'
import type { LocalCi } from '../kind.ts'
import { hasLanded, mergedTree } from '../merging.ts'
import { ciOf, mergeMessage, settledMerge } from '../rules.ts'
import { described, type Ledger, latestNumber, type PullRecord, pullIn } from './ledger.ts'

/** What was published of a branch. A worker's later commits are not part of the pull request until they are pushed. */
const pushedRef = (branch: string) => `refs/bullpen/pushed/${branch}`

/** Pull requests that are branches of the repository itself. Deleting the branch closes one. */
export class LocalPulls {
  readonly #repository: Repository
  readonly #ledger: Ledger
  readonly #ci: LocalCi

  constructor(repository: Repository, ledger: Ledger, ci: LocalCi) {
    this.#repository = repository
    this.#ledger = ledger
    this.#ci = ci
  }

  async tip(branch: string): Promise<string> {
    const tip = await this.#repository.resolve(`refs/heads/${branch}`)
    if (tip) return tip
    throw new BullpenError('not_found', `${this.#repository.root} has no branch "${branch}" with a commit.`)
  }

  async push(branch: string, revision: string, replacing?: string): Promise<void> {
    const repository = this.#repository
    const [ref, commit] = await Promise.all([repository.branchRef(branch), repository.commitId(revision)])
    const before = await repository.resolve(pushedRef(branch))
    if (before && before !== replacing && !(await repository.contains(commit, before))) throw diverged(branch)
    const open = await this.find(branch).then((pull) => (pull?.state === 'open' ? pull : null))
    if (open && (await repository.contains(await this.tip(open.base), commit))) throw nothingNew(branch, open.base)
    await repository.run(['update-ref', pushedRef(branch), commit, before ?? ''])
    if (!(await repository.resolve(ref))) await repository.run(['update-ref', ref, commit, ''])
    await this.#ledger.change(({ pulls }) => {
      for (const pull of pulls.filter((one) => one.branch === branch && !one.mergeCommit)) {
        pull.head = commit
        // There is no other way to run a check again that failed by chance.
        if (pull.ci && ciOf(pull.ci.checks).state === 'failed') pull.ci = null
      }
    })
  }

  async get(numbers: number[]): Promise<(Pull | BullpenError)[]> {
    const records = await this.#ledger.read()
    const one = async (number: number) => this.#view(pullIn(records, number))
    const results = []
    for (const number of numbers) results.push(await one(number).catch(BullpenError.from))
    return results
  }

  async find(branch: string): Promise<Pull | null> {
    const record = (await this.#ledger.read()).pulls.findLast((pull) => pull.branch === branch)
    return record ? this.#view(record) : null
  }

  async open(wanted: NewPull): Promise<Pull> {
    const { branch, base } = wanted
    const head = await this.#repository.resolve(pushedRef(branch))
    if (!head) throw new BullpenError('invalid_input', `The branch ${branch} has not been pushed.`)
    const earlier = await this.find(branch)
    if (earlier && (earlier.state !== 'merged' || earlier.head === head)) return earlier
    if (await this.#repository.contains(await this.tip(base), head)) throw nothingNew(branch, base)
    const record = await this.#ledger.change(({ pulls }) => {
      const fresh = { ...wanted, head, draft: true, mergeCommit: null, ci: null, remarks: [] }
      const raced = pulls.find((pull) => pull.branch === branch && !pull.mergeCommit)
      if (!raced) pulls.push({ ...fresh, number: latestNumber(pulls) + 1 })
      return raced ?? (pulls.at(-1) as PullRecord)
    })
    return this.#view(record)
  }

  async markReady(number: number): Promise<void> {
    await this.#ledger.change((records) => {
      pullIn(records, number).draft = false
    })
  }

  async merge(number: number, request: MergeRequest, method: 'merge' | 'squash'): Promise<MergeResult> {
    const pull = await this.#view(pullIn(await this.#ledger.read(), number))
    const settled = settledMerge(pull, request)
    if (settled) return settled
    const subject = method === 'merge' ? `Merge ${pull.branch}: ${pull.title}` : pull.title
    const result = await request.land({
      message: `${subject}\n\n${mergeMessage(request, method)}\n`,
      merge: method === 'merge',
    })
    return result.merged ? { merged: true, commit: await this.#recordMerge(number, result.commit) } : result
  }

  async #view(record: PullRecord): Promise<Pull> {
    const { branch, base, head, draft } = record
    const merging = await this.#mergeState(record)
    const checks = record.ci?.head === head ? record.ci.checks : null
    if (!checks && merging.state === 'open') this.#ci(head, (results) => this.#recordCi(head, results))
    return {
      ...described(record),
      ...{ branch, base, head, draft, ...merging },
      ci: checks ? ciOf(checks) : { state: 'pending', checks: [] },
      closes: record.closes === null ? [] : [record.closes],
    }
  }

  /** A merge by hand is noticed here, and so is one of ours that a crash kept from being recorded. */
  async #mergeState(record: PullRecord): Promise<Pick<Pull, 'state' | 'conflicts' | 'mergeCommit'>> {
    const { number, branch, base, head, mergeCommit } = record
    if (mergeCommit) return { state: 'merged', conflicts: false, mergeCommit }
    // Before the base is read, or a branch that is merged and deleted in between would look closed.
    const exists = await this.#repository.resolve(`refs/heads/${branch}`)
    const tip = await this.tip(base)
    const tree = await mergedTree(this.#repository, tip, head)
    if (await hasLanded(this.#repository, tip, head, tree))
      return { state: 'merged', conflicts: false, mergeCommit: await this.#recordMerge(number, tip) }
    return { state: exists ? 'open' : 'closed', conflicts: tree === null, mergeCommit: null }
  }

  #recordMerge(number: number, commit: string): Promise<string> {
    return this.#ledger.change((records) => {
      const record = pullIn(records, number)
      for (const issue of records.issues) if (issue.number === record.closes) issue.closed = true
      record.mergeCommit ??= commit
      return record.mergeCommit
    })
  }

  async #recordCi(head: string, checks: Check[]): Promise<void> {
    await this.#ledger.change(({ pulls }) => {
      for (const pull of pulls) if (pull.head === head && pull.ci?.head !== head) pull.ci = { head, checks }
    })
  }
}

function nothingNew(branch: string, base: string): BullpenError {
  return new BullpenError('invalid_input', `No commits between ${base} and ${branch}.`)
}
