import { BullpenError } from '../../protocol/core/errors.ts'
import type { Remark } from '../../protocol/features/forges/forge.ts'
import type { Settings } from '../../protocol/settings.ts'
import { closedToAgents } from '../../workspace/sandbox/secrets.ts'
import type { Forge, Item } from '../forge.ts'
import type { Repository } from '../git.ts'
import type { ForgeMachine } from '../kind.ts'
import { commitsSince } from '../log.ts'
import { commentBody, isMarked, verdictBody } from '../notes.ts'
import { LocalIssues } from './issues.ts'
import { issueIn, Ledger, latestNumber, pullIn, type Records } from './ledger.ts'
import { LocalPulls } from './pulls.ts'

export function localForge(repository: Repository, settings: Settings, machine: ForgeMachine): Forge {
  const { mergeMethod = 'merge' } = settings
  if (mergeMethod === 'rebase')
    throw new BullpenError('invalid_settings', 'The local forge cannot rebase.', 'Set merge_method to merge or squash.')
  const ledger = new Ledger(repository)
  const secrets = () => closedToAgents(repository.root, machine.env, machine.secretPaths)
  const issues = new LocalIssues(repository.root, settings.backlog, ledger, secrets)
  const pulls = new LocalPulls(repository, ledger, machine.localCi(repository))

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
    preflight: async () => [],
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
        body: verdictBody(verdict, verdict.lines),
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

    commits: async (branch, path, after) => commitsSince(repository, await pulls.tip(branch), path, after),
  }
}

async function checkedOutBranch(repository: Repository): Promise<string> {
  const branch = await repository.ask('symbolic-ref', '--quiet', 'HEAD')
  if (branch) return branch.replace(/^refs\/heads\//, '')
  const hint = 'Check out the branch that work should go into, or set base_branch.'
  throw new BullpenError('invalid_input', `${repository.root} is on no branch.`, hint)
}
