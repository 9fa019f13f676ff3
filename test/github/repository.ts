import { spawnSync } from 'node:child_process'
import { readdirSync, readFileSync } from 'node:fs'
import { join } from 'node:path'

/** The login of the token. */
export const BOT = 'bot'
/** A person with write access. */
export const MARIA = 'maria'

/** What GitHub would answer instead of doing as asked. */
export class Refused extends Error {
  status: number
  errors: unknown

  constructor(status: number, message: string, errors: unknown = undefined) {
    super(message)
    this.status = status
    this.errors = errors
  }
}

const invalid = (message: string) => new Refused(422, 'Validation Failed', [{ code: 'custom', message }])

/** One repository on the stand-in: a real bare one, with issues and pull requests. Tests call its methods as people. */
export class HostedRepository {
  items = []
  milestones: string[] = []
  permissions: Record<string, string> = { [BOT]: 'admin', [MARIA]: 'write' }
  /** The rules of the default branch. Unless `admins` is set, an administrator can merge past them, as on GitHub. */
  protection: { reviews?: boolean; checks?: string[]; upToDate?: boolean; admins?: boolean } = {}
  /** Gives the checks of a head when it is first seen, in the form that `setCi` takes. */
  ci: (sha: string, pull) => Record<string, string> | undefined = () => undefined
  /** Whether it has yet to work out what conflicts. */
  computing = false
  drafts = true
  /** Those of rulesets, as the API gives them. */
  rules = []
  mergeMethods = ['merge', 'squash', 'rebase']
  /** What a failed job has left, by its name. */
  failures: Record<string, { log: string; annotations: object[] }> = {}
  /** Whether the token is a fine-grained one, which can read no check run. */
  hidesChecks = false
  /** The repositories that have been forked from it, by their owners. */
  forks: Record<string, HostedRepository> = {}
  checks = new Map<string, { id: number; name: string; state: string; startedAt: string }[]>()
  name: string
  path: string
  #now: () => number
  #ids = 1000
  #trees = new Map<string, string | null>()
  #tips: Record<string, string> = {}

  constructor(name: string, path: string, now: () => number) {
    this.name = name
    this.path = path
    this.#now = now
  }

  git(...args: string[]): string | null {
    const identity = ['-c', 'user.name=GitHub', '-c', 'user.email=noreply@example.com']
    const env = { PATH: process.env.PATH, GIT_CONFIG_NOSYSTEM: '1' }
    const { status, stdout } = spawnSync('git', [...identity, ...args], { cwd: this.path, env, encoding: 'utf8' })
    return status === 0 ? stdout.trim() : null
  }

  get time(): string {
    return new Date(this.#now()).toISOString().replace(/\.\d+/, '')
  }

  label(number: number, name: string, login: string): void {
    const { labels, events = [] } = this.item(number)
    const event = { id: ++this.#ids, event: 'labeled', created_at: this.time, actor: { login }, label: { name } }
    this.edit(number, { labels: [...labels, name], events: [...events, event] })
  }

  /** Takes in what has been pushed. */
  refresh(): void {
    this.#tips = this.#readTips()
    for (const [owner, fork] of Object.entries(this.forks)) {
      this.git('fetch', '--quiet', fork.path, `+refs/heads/*:refs/forks/${owner}/*`)
      for (const [branch, id] of Object.entries(fork.#readTips())) this.#tips[`${owner}:${branch}`] = id
    }
    for (const pull of this.items.filter(({ branch, state }) => branch && state === 'open')) {
      const head = this.#tips[pull.branch]
      if (!head) this.edit(pull.number, { state: 'closed' })
      else if (head !== pull.head) this.edit(pull.number, { head })
      const checks = !this.checks.has(pull.head) && this.ci(pull.head, pull)
      if (checks) this.setCi(pull.head, checks)
    }
  }

  /** From git's files, since running git for every request would take most of a test's time. */
  #readTips(): Record<string, string> {
    const read = (name: string) => {
      try {
        return readFileSync(join(this.path, name), 'utf8').trim()
      } catch {
        return ''
      }
    }
    const names = readdirSync(join(this.path, 'refs/heads'), { recursive: true, encoding: 'utf8' })
    const loose = names.filter((name) => !name.endsWith('.lock')).map((name) => [name, read(`refs/heads/${name}`)])
    const packed = [...read('packed-refs').matchAll(/^(\w+) refs\/heads\/(.+)$/gm)].map(([, id, name]) => [name, id])
    return Object.fromEntries([...packed, ...loose.filter(([, id]) => id)])
  }

  tip(branch: string): string | undefined {
    return this.#tips[branch]
  }

  item(number: number | string, kind: 'issue' | 'pr' | undefined = undefined) {
    const item = this.items[Number(number) - 1]
    if (!item || item.deleted || (kind && (kind === 'pr') !== Boolean(item.branch))) throw new Refused(404, 'Not Found')
    return item
  }

  /** Closes, reopens, labels, or changes anything else. */
  edit(number: number, changes) {
    return Object.assign(this.item(number), changes, { updatedAt: this.time })
  }

  addIssue({ milestone = undefined, ...fields }) {
    if (milestone && !this.milestones.includes(milestone)) this.milestones.push(milestone)
    const blank = { body: '', author: MARIA, labels: [], blockedBy: [], comments: [], reviews: [], lineComments: [] }
    this.items.push({
      ...blank,
      ...fields,
      milestone,
      number: this.items.length + 1,
      state: 'open',
      updatedAt: this.time,
    })
    return this.items.at(-1)
  }

  addPull({ branch, base = 'main', draft = false, ...fields }) {
    this.refresh()
    const head = this.tip(branch)
    if (!head || !this.tip(base)) throw invalid('The head or the base is invalid')
    if (this.items.some((item) => item.branch === branch && item.state === 'open'))
      throw invalid(`A pull request already exists for ${branch}.`)
    if (this.contains(this.tip(base), head)) throw invalid(`No commits between ${base} and ${branch}`)
    if (draft && !this.drafts) throw invalid('Draft pull requests are not supported in this repository.')
    return this.addIssue({ title: branch, ...fields, branch, base, draft, head, requested: [], mergeCommit: null })
  }

  comment(number: number, author: string, body: string) {
    const comment = { id: ++this.#ids, author, body, at: this.time }
    this.edit(number, {}).comments.push(comment)
    return comment
  }

  /** `state` is APPROVED, CHANGES_REQUESTED, COMMENTED or PENDING. `lines` are `{ path, line, body }`. */
  review(number: number, author: string, state: string, body = '', { commit = undefined, lines = [] } = {}) {
    this.refresh()
    const pull = this.item(number, 'pr')
    if (author === pull.author && /APPROVED|CHANGES/.test(state)) {
      const verb = state === 'APPROVED' ? 'approve' : 'request changes on'
      throw new Refused(422, 'Unprocessable Entity', [`Can not ${verb} your own pull request`])
    }
    if (commit && !this.git('cat-file', '-t', commit))
      throw new Refused(422, 'Unprocessable Entity', ['No such commit'])
    const diff = this.git('diff', '--name-only', `${this.tip(pull.base)}...${pull.head}`)?.split('\n') ?? []
    if (lines.some(({ path, side }) => side && !diff.includes(path)))
      throw new Refused(422, 'Unprocessable Entity', ['Path could not be resolved'])
    const review = { id: ++this.#ids, author, state, body, commit: commit ?? pull.head, at: this.time }
    pull.reviews.push(review)
    pull.lineComments.push(
      ...lines.map((line) => ({ ...line, id: ++this.#ids, author, review: review.id, at: this.time })),
    )
    this.edit(number, { requested: pull.requested.filter((login) => login !== author) })
    return review
  }

  /** Adds results, as `{ test: 'failure' }`, `success`, `pending` and so on. A name with a slash is a commit status. */
  setCi(sha: string, results: Record<string, string>): void {
    const startedAt = new Date(++this.#ids * 1000).toISOString()
    const added = Object.entries(results).map(([name, state]) => ({ id: ++this.#ids, name, state, startedAt }))
    const kept = (this.checks.get(sha) ?? []).filter(({ name }) => !(name.includes('/') && name in results))
    this.checks.set(sha, [...added, ...kept])
  }

  contains(descendant: string, commit: string): boolean {
    return this.git('merge-base', '--is-ancestor', commit, descendant) !== null
  }

  /** Null if it conflicts. */
  mergedTree({ base, head }): string | null {
    const key = `${this.tip(base)} ${head}`
    if (!this.#trees.has(key)) this.#trees.set(key, this.git('merge-tree', '--write-tree', this.tip(base), head))
    return this.#trees.get(key)
  }

  /** GitHub links a pull request to its issues only if it goes into the default branch. */
  closedBy({ base, body }) {
    const numbers = [...body.matchAll(/\b(?:close[sd]?|fix(?:e[sd])?|resolve[sd]?) #(\d+)/gi)].map(([, digits]) =>
      Number(digits),
    )
    return base === 'main' ? this.items.filter((item) => !item.branch && numbers.includes(item.number)) : []
  }

  reviewDecision({ reviews }): string | null {
    if (!this.protection.reviews) return null
    const counted = reviews.filter(({ author, state }) => this.mayWrite(author) && /APPROVED|CHANGES/.test(state))
    const states = [...new Map(counted.map(({ author, state }) => [author, state])).values()]
    return ['CHANGES_REQUESTED', 'APPROVED'].find((state) => states.includes(state)) ?? 'REVIEW_REQUIRED'
  }

  get hasQueue(): boolean {
    return this.rules.some(({ type }) => type === 'merge_queue')
  }

  mayWrite(login: string): boolean {
    return ['admin', 'write'].includes(this.permissions[login])
  }

  mergeableState(pull): string {
    if (this.computing || pull.state !== 'open') return 'unknown'
    if (!this.mergedTree(pull)) return 'dirty'
    if (pull.draft) return 'draft'
    if (this.protection.upToDate && !this.contains(pull.head, this.tip(pull.base))) return 'behind'
    const passed = (name: string) =>
      this.checks.get(pull.head)?.find((check) => check.name === name)?.state === 'success'
    const isUnmet =
      (this.reviewDecision(pull) ?? 'APPROVED') !== 'APPROVED' || !(this.protection.checks ?? []).every(passed)
    return isUnmet ? 'blocked' : 'clean'
  }

  merge(number: number, { by = MARIA, sha = undefined, method = 'merge', message = '' } = {}): string {
    this.refresh()
    const pull = this.item(number, 'pr')
    const state = this.mergeableState(pull)
    if (sha && sha !== pull.head) throw new Refused(409, 'Head branch was modified. Review and try the merge again.')
    if (!this.mergeMethods.includes(method))
      throw new Refused(405, 'That merge method is not allowed on this repository.')
    if (!this.mayWrite(by)) throw new Refused(404, 'Not Found')
    if (this.hasQueue && !pull.isQueued) throw new Refused(405, 'Changes must be made through the merge queue')
    if (state === 'draft') throw new Refused(405, 'Pull Request is still a draft')
    if (state === 'dirty' || state === 'unknown') throw new Refused(405, 'Pull Request is not mergeable')
    if (state !== 'clean' && (this.protection.admins || this.permissions[by] !== 'admin'))
      throw new Refused(405, 'Repository rule violations found')
    const parents = ['-p', this.tip(pull.base), ...(method === 'merge' ? ['-p', pull.head] : [])]
    const commit = this.git(
      'commit-tree',
      this.mergedTree(pull),
      ...parents,
      '-m',
      `${pull.title} (#${number})\n\n${message}`,
    )
    this.git('update-ref', `refs/heads/${pull.base}`, commit)
    this.edit(number, { state: 'merged', mergeCommit: commit, isQueued: false })
    for (const issue of this.closedBy(pull)) this.edit(issue.number, { state: 'closed' })
    return commit
  }
}
