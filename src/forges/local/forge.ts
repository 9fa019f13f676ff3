import { BullpenError } from '../../protocol/core/errors.ts'
import type { Remark } from '../../protocol/features/forges/forge.ts'
import type { Settings } from '../../protocol/settings.ts'
import type { Commit, Forge, Item } from '../forge.ts'
import type { Repository } from '../git.ts'
import type { LocalCi } from '../kind.ts'
import { commentBody, isMarked, verdictBody } from '../notes.ts'
import { LocalIssues } from './issues.ts'
import { issueIn, Ledger, latestNumber, pullIn, type Records } from './ledger.ts'
import { LocalPulls } from './pulls.ts'

export function localForge(repository: Repository, settings: Settings, ci: LocalCi): Forge {
  const { mergeMethod } = settings
  if (mergeMethod === 'rebase')
    throw new BullpenError('invalid_settings', 'The local forge cannot rebase.', 'Set merge_method to merge or squash.')
  const ledger = new Ledger(repository)
  const issues = new LocalIssues(repository.root, settings.backlog, ledger)
  const pulls = new LocalPulls(repository, ledger, ci)

  const remarksOn = (records: Records, { kind, number }: Item) =>
    (kind === 'pr' ? pullIn : issueIn)(records, number).remarks

  const remark = (item: Item, key: string, fields: Pick<Remark, 'author' | 'body' | 'review' | 'commit'>) =>
    ledger.change((records) => {
      const remarks = remarksOn(records, item)
      if (remarks.some(({ body }) => isMarked(body, key))) return
      remarks.push({ id: `${remarks.length + 1}`, ...fields, url: null, place: null, trusted: true, own: true })
    })

  return {
    kind: 'local',
    repo: null,
    backlog: settings.backlog,
    async checkout() {
      const { root } = repository
      if (await repository.ask('rev-parse', '--show-toplevel')) return root
      throw new BullpenError('invalid_input', `${root} is not a git repository.`, 'Run `git init` there, and commit.')
    },
    baseBranch: async () => settings.baseBranch ?? checkedOutBranch(repository),
    fetch: (branch) => pulls.tip(branch),
    push: (branch, commit, replacing) => pulls.push(branch, commit, replacing),

    milestone: (name, { peek = false } = {}) => issues.milestone(name, peek),
    issue: (number) => issues.issue(number),
    issues: (numbers) => issues.get(numbers),
    fileIssue: async (issue) => ({ number: await issues.file(issue), url: null }),
    closeIssue: (number) => issues.close(number),

    pulls: (numbers) => pulls.get(numbers),
    findPull: (branch) => pulls.find(branch),
    openPull: (pull) => pulls.open(pull),
    markReady: (number) => pulls.markReady(number).then(() => ({ warnings: [] })),
    merge: (number, request) => pulls.merge(number, request, mergeMethod),

    remarks: async (item) => remarksOn(await ledger.read(), item),
    comment: (item, note) =>
      remark(item, note.key, { author: note.by, body: commentBody(note), review: null, commit: null }),
    verdict: (number, verdict) => {
      const { key, by, commit } = verdict
      return remark({ kind: 'pr', number }, key, {
        author: by,
        body: verdictBody(verdict),
        review: 'commented',
        commit,
      })
    },

    async opened(kind, after) {
      const all = kind === 'pr' ? (await ledger.read()).pulls : await issues.all()
      const items = all
        .filter(({ number }) => after !== null && number > after)
        .map(({ number, title, body }) => {
          const own = kind === 'pr' || isMarked(body)
          return { number, title, author: 'the backlog', url: null, trusted: true, own }
        })
      return { latest: Math.max(latestNumber(all), after ?? 0), items }
    },

    async commits(branch, path, after) {
      const tip = await pulls.tip(branch)
      const isNews = after !== null && after !== tip && (await repository.resolve(`${after}^{commit}`))
      return { tip, commits: isNews ? await log(repository, `${after}..${tip}`, path) : [] }
    },
  }
}

async function checkedOutBranch(repository: Repository): Promise<string> {
  const branch = await repository.ask('symbolic-ref', '--quiet', 'HEAD')
  if (branch) return branch.replace(/^refs\/heads\//, '')
  const hint = 'Check out the branch that work should go into, or set base_branch.'
  throw new BullpenError('invalid_input', `${repository.root} is on no branch.`, hint)
}

async function log(repository: Repository, range: string, path: string | null): Promise<Commit[]> {
  const format = '--format=%H%x00%an%x00%s'
  const lines = await repository.run([
    'log',
    '--reverse',
    '--no-show-signature',
    format,
    range,
    '--',
    ...(path ? [path] : []),
  ])
  return lines
    .split('\n')
    .filter(Boolean)
    .map((line) => {
      const [id = '', author = '', subject = ''] = line.split('\0')
      return { id, author, subject }
    })
}
